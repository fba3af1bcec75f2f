"""A claim: one result of a paper, with the checks that bear it out. Everything else reads it from here."""

import inspect
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from emverify.instances.case import Case
from emverify.theorems.evidence import Evidence, Verdict, judge

Status = Literal["holds", "corrected", "false", "not-checkable"]
Check = TypeVar("Check", bound=Callable[[Any, Evidence], None])
Show = TypeVar("Show", bound=Callable[[Evidence], None])

# The options of `solve` that leave a run plain EM, and as accurate as the checks expect.
HARMLESS = ("ties", "max_iter")


@dataclass(frozen=True)
class Witness:
    """A fixed instance. Its function's docstring says what it shows, and is printed by `--explain`."""

    kind: Literal["example", "counterexample", "sharpness"]
    show: Callable[[Evidence], None]
    certificate: str = ""
    """The arithmetic that a counterexample rests on: "exact", "ball" or "symbolic"."""
    ties: bool = False
    """Whether it needs an M step with several solutions."""

    @property
    def text(self) -> str:
        return " ".join((self.show.__doc__ or "").split())


@dataclass(eq=False, repr=False)
class Claim:
    """One result of a paper, as `find` gives it. `claim(case)` tries it on a `Case`, and gives a `Verdict`.

    `source` is its place in the paper, and `statement` says it in our words. `status` is our verdict on it
    as printed: "holds", "corrected", "false" or "not-checkable". For the middle two, `repair` is what is
    true instead, which is what the check tries, and `survives` says what becomes of the main results.
    `establishes` is what a passing check shows and `cannot` is what it does not, or why there is no check.
    `must_reach` lists the kinds of case that a full run needs. `options` names the options of `solve` that
    the claim is about: a case that sets others, except `ties` and `max_iter`, breaks a hypothesis.

    The call raises `ValueError` if the claim is about other things than a `Case`, or if there is no oracle
    for the case.
    """

    id: str
    source: str
    status: Status
    statement: str
    hypotheses: str
    establishes: str
    cannot: str
    repair: str = ""
    survives: str = ""
    must_reach: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    checks: dict[Any, Callable[[Any, Evidence], None]] = field(default_factory=dict, init=False)
    witnesses: list[Witness] = field(default_factory=list, init=False)

    def __repr__(self) -> str:
        return f"<Claim {self.id} ({self.source}): {self.status}>"

    def __call__(self, case: Any) -> Verdict:
        check = self._check_for(type(case))
        if check is None:
            if self.takes(Case):
                raise ValueError(
                    f"case must be an emverify.Case(problem, start), but it is {reprlib.repr(case)}"
                )
            raise ValueError(
                f"{self.id} takes no such case: `emverify theorems {self.id}` builds those that it is about"
            )

        def judged(evidence: Evidence) -> None:
            for name in case.options if isinstance(case, Case) else ():
                evidence.assume(f"a run without the option {name}", name in HARMLESS + self.options)
            check(case, evidence)

        return judge(judged)

    def takes(self, kind: type) -> bool:
        return self._check_for(kind) is not None

    def _check_for(self, kind: type) -> Callable[[Any, Evidence], None] | None:
        return next((check for key, check in reversed(self.checks.items()) if issubclass(kind, key)), None)

    # The decorators below are how this package writes its claims. They are no part of the public interface.

    def for_all(self, check: Check) -> Check:
        # Its first annotation says which cases it takes. A narrower check comes after a wider one.
        self.checks[next(iter(inspect.get_annotations(check).values()), object)] = check
        return check

    def example(self, show: Show) -> Show:
        # An instance on which the claim, as corrected, is seen to hold.
        return self._shown_by(Witness("example", show), show)

    def sharpness(self, show: Show) -> Show:
        # An instance on which the conclusion breaks once a hypothesis is dropped.
        return self._shown_by(Witness("sharpness", show), show)

    def counterexample(self, certificate: str, *, ties: bool = False) -> Callable[[Show], Show]:
        return lambda show: self._shown_by(Witness("counterexample", show, certificate, ties), show)

    def _shown_by(self, witness: Witness, show: Show) -> Show:
        self.witnesses.append(witness)
        return show

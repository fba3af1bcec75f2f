"""A claim: one result, with the checks that bear it out. Everything else reads it from here."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from emverify.instances.case import Case
from emverify.theorems.evidence import Evidence, Verdict, judge
from emverify.theorems.pytest_items import Test, as_test
from emverify.theorems.runner import Certificate, Check, Property, Show, Witness, WitnessKind
from emverify.theorems.tally import Status

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The options of `solve` that leave a run plain EM, and as accurate as the checks expect.
HARMLESS_OPTIONS = ("ties", "max_iter")


@dataclass(eq=False, repr=False)
class Claim:
    """One result, as `find` gives it. `claim(case)` tries it on a `Case`, and gives a `Verdict`.

    For a corrected or false claim, the verdict is on its `repair`. The call raises `ValueError` if the claim
    is about other things than a `Case`, or if there is no oracle for the case.

    Parameters
    ----------
    id, source : str
        Its name on the command line, and its place in the literature.
    status : {"holds", "corrected", "false", "not-checkable"}
        Our verdict on it as printed.
    statement, hypotheses : str
        The result in our words, and what the check assumes.
    establishes, cannot : str
        What a passing check shows; and what it does not, or why there is no check.
    repair, survives : str
        For a corrected or false claim: what is true instead, which is what the check tries, and what
        becomes of the main results.
    must_reach : tuple of str
        The kinds of case that a full run of its first property needs.
    options : tuple of str
        The options of `solve` that the claim is about. A case that sets others, except `ties` and
        `max_iter`, breaks a hypothesis.
    reading : str
        For a corrected or false claim: how the printed text is read, for it to fail.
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
    reading: str = ""
    properties: list[Property] = field(default_factory=list, init=False)
    witnesses: list[Witness] = field(default_factory=list, init=False)

    def __repr__(self) -> str:
        return f"<Claim {self.id} ({self.source}): {self.status}>"

    def __call__(self, case: Any) -> Verdict:
        check = self.check_for(type(case))
        if check is not None:
            return self.apply(check, case)
        if self.takes(Case):
            raise ValueError(f"case must be an emverify.Case(problem, start), but it is {reprlib.repr(case)}")
        raise ValueError(
            f"{self.id} takes no such case: `emverify theorems {self.id}` builds those that it is about"
        )

    # The methods below are how this package writes and runs its claims, and no part of the public interface.

    def takes(self, kind: type) -> bool:
        return self.check_for(kind) is not None

    def check_for(self, kind: type) -> Check | None:
        # A check's first annotation says which cases it takes. Of those that fit, the narrowest is chosen,
        # and one in exact arithmetic only if there is no other.
        distances = {base: distance for distance, base in enumerate(kind.__mro__)}
        ranks = {
            p.check: (p.exact, distances.get(_case_type(p.check), len(distances)))
            for p in self.properties
            if p.check and issubclass(kind, _case_type(p.check))
        }
        return min(ranks, key=ranks.__getitem__, default=None)

    def apply(self, check: Check, case: Any) -> Verdict:
        def within_its_options(evidence: Evidence) -> None:
            if isinstance(case, Case):
                for name in case.options:
                    allowed = name in HARMLESS_OPTIONS + self.options
                    evidence.assume(f"a run without the option {name}", allowed)
            check(case, evidence)

        return judge(within_its_options)

    def for_all(
        self,
        cases: "SearchStrategy[Any] | None",
        *,
        examples: Sequence[Callable[[], Any]] = (),
        quota: bool = False,
        fraction: float = 1.0,
        exact: bool = False,
    ) -> Callable[[Check], Test]:
        # Makes a pytest test of `check(case, evidence)`. See `Property` for the arguments.
        def decorate(check: Check) -> Test:
            must_reach = () if self.properties else self.must_reach
            self.properties.append(Property(self, cases, check, examples, quota, fraction, exact, must_reach))
            return as_test(self.properties[-1], check)

        return decorate

    def without_a_check(self) -> Test:
        # The test of a claim that has nothing to run, which reports it as not checkable.
        self.properties.append(Property(self, None))
        return as_test(self.properties[-1])

    def example(self, show: Show) -> Test:
        # An instance on which the claim, as corrected, is seen to hold.
        return self._shown_by("example", show)

    def sharpness(self, show: Show) -> Test:
        # An instance on which the conclusion fails once a hypothesis is dropped.
        return self._shown_by("sharpness", show)

    def counterexample(self, certificate: Certificate, *, ties: bool = False) -> Callable[[Show], Test]:
        # An instance on which the printed claim fails.
        return lambda show: self._shown_by("counterexample", show, certificate, ties)

    def _shown_by(
        self, kind: WitnessKind, show: Show, certificate: Certificate | None = None, ties: bool = False
    ) -> Test:
        self.witnesses.append(Witness(self, kind, show, certificate, ties))
        return as_test(self.witnesses[-1], show)


@cache
def _case_type(check: Check) -> Any:
    first = next(iter(inspect.signature(check).parameters))
    return inspect.get_annotations(check).get(first, object)

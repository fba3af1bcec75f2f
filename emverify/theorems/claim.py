"""A claim: one result of a paper, with the checks that bear it out. Everything else reads it from here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from emverify.theorems.evidence import Evidence, Verdict, judge

Status = Literal["holds", "corrected", "false", "not-checkable"]
Check = TypeVar("Check", bound=Callable[[Any, Evidence], None])
Show = TypeVar("Show", bound=Callable[[Evidence], None])


@dataclass(frozen=True)
class Witness:
    """A fixed instance. Its function's docstring says what it shows, and is printed by `--explain`."""

    kind: Literal["example", "counterexample", "sharpness"]
    show: Callable[[Evidence], None]
    certificate: str
    """The arithmetic that a counterexample rests on ("exact", "ball", "symbolic"), or why there is none."""
    ties: bool
    """Whether it needs an M step with several solutions."""

    @property
    def text(self) -> str:
        return " ".join((self.show.__doc__ or "").split())


@dataclass(eq=False)
class Claim:
    id: str
    source: str
    """Where the paper states it, such as "Proposition 2"."""
    status: Status
    statement: str
    """The claim as printed, in our words."""
    hypotheses: str
    establishes: str
    """What a passing check shows, and against which oracle."""
    cannot: str
    """What it does not show. For a claim that is not checkable, the reason."""
    repair: str = ""
    """For a corrected or false claim: what is true instead."""
    survives: str = ""
    """For a corrected or false claim: what this means for the paper's main results."""
    must_reach: tuple[str, ...] = ()
    """Features, noted with `Evidence.reached`, that some case or witness of a full run must have."""
    checks: dict[type, Callable[[Any, Evidence], None]] = field(default_factory=dict, init=False)
    witnesses: list[Witness] = field(default_factory=list, init=False)

    def for_all(self, check: Check) -> Check:
        """Register the check that each generated case must pass."""
        return self.for_all_of(object)(check)

    def for_all_of(self, kind: type) -> Callable[[Check], Check]:
        """Register the check for cases of another kind, such as a model for real data."""

        def register(check: Check) -> Check:
            self.checks[kind] = check
            return check

        return register

    def example(self, show: Show) -> Show:
        """Register an instance on which the claim, as corrected, is seen to hold."""
        self.witnesses.append(Witness("example", show, "", False))
        return show

    def sharpness(self, show: Show) -> Show:
        """Register an instance on which the conclusion breaks once a hypothesis is dropped."""
        self.witnesses.append(Witness("sharpness", show, "", False))
        return show

    def counterexample(self, certificate: str, *, ties: bool = False) -> Callable[[Show], Show]:
        """Register an instance that refutes the claim as printed."""

        def register(show: Show) -> Show:
            self.witnesses.append(Witness("counterexample", show, certificate, ties))
            return show

        return register

    def __call__(self, case: Any) -> Verdict:
        """Judge one case."""
        check = self.checks.get(type(case), self.checks.get(object))
        if check is None:
            raise TypeError(f"{self.id} is about fixed instances, and takes no case")
        return judge(lambda evidence: check(case, evidence))

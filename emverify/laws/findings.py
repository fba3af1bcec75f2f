"""The laws by name, and what a check returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from emverify.display import Displayed

Verdict = Literal["pass", "fail", "undecided"]
Outcome = Literal["pass", "fail", "undecided", "not applicable"]

LAWS = {
    "feasible": "step and loglik return finite, feasible values of the right shape",
    "held": "step leaves the held blocks where they are",
    "repeatable": "the same input gives the same output",
    "monotone": "the objective never falls",
    "stationary": "where step stops, no nearby point is better",
    "symmetric": "step and loglik respect the declared symmetries",
    "fisher": "Q and loglik have the same gradient at the old point (the E step)",
    "maximises": "step lands on a maximum of Q (the M step)",
    "jacobian": "the step's Jacobian is the fraction of missing information",
    "score": "on data drawn from the model, no other point beats the true one",
    "reference": "the results agree with emverify's own model",
}


@dataclass(frozen=True, eq=False)
class Finding:
    """One broken law, with a witness that can be checked without emverify."""

    law: str
    headline: str
    detail: str
    explanations: tuple[str, ...] = ()
    """Ways in which the code may be right after all, each with the declaration that settles it."""
    nats: float | None = None
    block: str | None = None
    witness: dict[str, Any] = field(default_factory=dict, repr=False)
    """The points and other values, by the names that `proof` uses."""
    proof: str = field(default="", repr=False)
    """Python statements that raise for as long as the fault is there."""
    traceback: str | None = field(default=None, repr=False)
    objectives: tuple[float, ...] = field(default=(), repr=False)
    """The objective along the steps that show a fall, or along the way to the better point."""


class Violation(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.headline)
        self.finding = finding


class Undecided(Exception):
    """This case cannot settle the law. The argument says why."""


@dataclass(frozen=True)
class LawResult:
    name: str
    outcome: Outcome
    passed: int = 0
    """The cases in which the law was decided, and held."""
    undecided: int = 0
    reason: str = ""
    """Why the law is undecided or does not apply."""

    @property
    def statement(self) -> str:
        return LAWS[self.name]


@dataclass(frozen=True, eq=False)
class Report(Displayed):
    """What `check` found. `str(report)` is the message."""

    verdict: Verdict
    laws: dict[str, LawResult]
    claim: str
    seed: int
    cases: int
    calls: int
    """Calls of `step` and `loglik` together."""
    guessed: dict[str, str]
    """The kinds that were not declared, as they were guessed."""
    notes: tuple[str, ...] = ()
    finding: Finding | None = None
    case: tuple[Any, Any] | None = field(default=None, repr=False)
    """The `(start, data)` that failed."""
    reproducer: str | None = field(default=None, repr=False)
    """A program that shows the failure without emverify."""
    saved: Path | None = None
    """Where the reproducer was written."""

    def __str__(self) -> str:
        from emverify.laws.message import message

        return message(self)

    def __bool__(self) -> bool:
        """So that `assert check(...)` means what it seems to."""
        return self.verdict == "pass"

"""What the cases of one claim added up to. Tallies from several workers merge."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from emverify.theorems.claim import Claim
from emverify.theorems.evidence import Verdict


@dataclass
class Tally:
    id: str
    cases: int = 0
    nonvacuous: int = 0
    undecided: int = 0
    worst_margin: float | None = None
    tightest: str = ""
    features: dict[str, int] = field(default_factory=dict)
    failure: str = ""

    def add(self, verdict: Verdict) -> None:
        counted, undecided = verdict.outcome == "confirmed", verdict.outcome == "undecided"
        features = dict.fromkeys(verdict.features, 1)
        self.merge(Tally(self.id, 1, int(counted), int(undecided), verdict.margin, verdict.detail, features))

    def merge(self, other: "Tally") -> None:
        self.cases += other.cases
        self.nonvacuous += other.nonvacuous
        self.undecided += other.undecided
        self.features = dict(Counter(self.features) + Counter(other.features))
        self.failure = self.failure or other.failure
        if other.worst_margin is not None and (
            self.worst_margin is None or other.worst_margin < self.worst_margin
        ):
            self.worst_margin, self.tightest = other.worst_margin, other.tightest

    def unreached(self, claim: Claim) -> list[str]:
        return [feature for feature in claim.must_reach if feature not in self.features]

    def outcome(self, claim: Claim) -> Literal["confirmed", "failed", "undecided"]:
        """A checkable claim that never applied has failed, and one that missed a kind of case is undecided."""
        if self.failure or (claim.status != "not-checkable" and not self.nonvacuous):
            return "failed"
        return "undecided" if self.unreached(claim) else "confirmed"

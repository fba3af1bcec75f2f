"""What counts as worse."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from gating.history import Acceptance, allowance
from gating.pairs import Reading
from gating.worker import Failed, Listed, Skipped

FAILURES = ("broken", "vanished", "worse")


class Limit(NamedTuple):
    factor: float
    slack: float
    """A difference up to this is no change, whatever the ratio."""


def limit_of(name: str, listed: Listed, reading: Reading) -> Limit:
    if listed.kind == "time":
        return Limit(1.15, 0.0)
    if listed.kind == "timeraw":
        return Limit(1.15, 0.01)
    if listed.kind != "track":
        return Limit(1.15, 2**18)
    if "error" in listed.unit or "error" in name:
        # One step more or less before the stopping rule fires changes the error by the rate.
        return Limit(2.0, 1e-12)
    # Rounding can decide a single step of a count.
    return Limit(1.05, 1.0 if all(value.is_integer() for value in reading) else 1e-12)


@dataclass
class Row:
    name: str
    listed: Listed
    accepted: list[Acceptance]
    readings: list[Reading] = field(default_factory=list)
    """One from each pair of processes."""
    known: bool = False
    """Whether the base's own suite has a benchmark of this name."""

    @property
    def reading(self) -> Reading:
        """The latest if it failed, and otherwise the middle one of those made since the first."""
        if not self.readings[-1].complete:
            return self.readings[-1]
        later = sorted((r for r in self.readings[1:] or self.readings if r.complete), key=ratio)
        return later[(len(later) - 1) // 2]

    def excess(self, reading: Reading, allowed: float = 1.0) -> float:
        """The change in units of the limit: above 1 is worse, and below -1 better."""
        limit = limit_of(self.name, self.listed, reading)
        if abs(reading.head - reading.base) <= limit.slack:
            return 0.0
        return math.log(ratio(reading) / allowed) / math.log(limit.factor)

    def level(self, reading: Reading) -> bool:
        """Whether the reading lies so far inside the limit that noise cannot be hiding a change."""
        return abs(self.excess(reading)) <= (0.5 if self.timed else 1.0)

    @property
    def timed(self) -> bool:
        return self.listed.kind.startswith("time")

    @property
    def doubt(self) -> float:
        """How far the latest reading points to a failure, in units of the limit."""
        latest = self.readings[-1]
        if isinstance(latest.head, Failed):
            return 0.0 if latest.head.hung else math.inf
        return self.excess(latest, allowance(self.accepted, self.name)) if latest.complete else 0.0

    @property
    def verdict(self) -> str:
        base, head = reading = self.reading
        if isinstance(head, Failed):
            return "broken"
        if isinstance(head, Skipped):
            if isinstance(base, Skipped):
                return "skipped"
            removal = any(line.factor is None and line.covers(self.name) for line in self.accepted)
            return "removed" if removal else "vanished"
        if not reading.complete:
            return "incomparable" if self.known else "new"
        if self._unrepeatable():
            return "unrepeatable"
        if self.level(self.readings[-1]):
            return "same"
        if self.excess(reading, allowance(self.accepted, self.name)) > 1:
            return "worse"
        change = self.excess(reading)
        return "accepted" if change > 1 else "better" if change < -1 else "same"

    def _unrepeatable(self) -> bool:
        """A failure that did not recur, or a tracked value that varies on the base: a timing or a draw."""
        if not all(reading.complete for reading in self.readings):
            return True
        if self.listed.kind != "track":
            return False
        values = [reading.base for reading in self.readings]
        return not all(math.isclose(value, values[0], rel_tol=1e-3, abs_tol=1e-12) for value in values)


def ratio(reading: Reading) -> float:
    """Head over base. Larger is worse for every benchmark, also where values are zero or negative."""
    base, head = reading
    if base > 0 and head > 0:
        return head / base
    growth = 1 + abs(head - base) / max(min(abs(base), abs(head)), 1e-12)
    return growth if head > base else 1 / growth

"""A run of the gate: read every benchmark once, then measure again whatever moved."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from gating import CannotMeasure
from gating.history import Acceptance
from gating.pairs import Pair, Reading
from gating.verdicts import FAILURES, Row
from gating.worker import Failed, Listed, Skipped, Worker

CONFIRMATIONS = 3
BATCH = 8


def compare(
    base: Path, head: Path, accepted: list[Acceptance], wanted: Callable[[str], object], timeout: float
) -> list[Row]:
    """A row for each wanted benchmark of either commit."""
    with closing(Pair(base, head, head, timeout)) as pair:
        with closing(Worker(base, base, timeout)) as lister:
            pair.head.send("listing")
            before, now = lister.ask("listing"), pair.head.receive()
        if not isinstance(now, dict):
            return [Row("benchmarks/", Listed("", ""), [], [Reading(None, Failed(now.why))])]
        if not isinstance(before, dict):
            raise CannotMeasure(f"the base's benchmarks cannot be listed: {before.why}")
        rows = screen(
            pair, [Row(name, now[name], accepted, [], name in before) for name in now if wanted(name)]
        )
    confirm(partial(Pair, base, head, head, timeout), rows)
    stranded = [row for row in rows if row.known and row.verdict in ("incomparable", "skipped")]
    if stranded:
        _fall_back(partial(Pair, base, head, base, timeout), stranded)
    gone = Reading(None, Skipped("the head does not define it"))
    return rows + [Row(name, before[name], accepted, [gone]) for name in before.keys() - now if wanted(name)]


def _fall_back(new_pair: Callable[[], Pair], rows: list[Row]) -> None:
    """Where the base cannot run the head's definition, try the base's definition on both."""
    with closing(new_pair()) as pair:
        for row in rows:
            old = pair.read(row.name, row.level)
            if row.verdict == "skipped" and not isinstance(old.base, Failed | Skipped):
                row.readings = [Reading(old.base, row.reading.head)]
            elif row.verdict == "incomparable" and old.complete:
                row.readings = [old]
    confirm(new_pair, rows)


def screen(pair: Pair, rows: list[Row]) -> list[Row]:
    """Read each case once. A hang at the head ends the run, since every later case might hang as long."""
    for count, row in enumerate(rows, 1):
        row.readings.append(pair.read(row.name, row.level))
        if getattr(row.readings[-1].head, "hung", False):
            return rows[:count]
    return rows


def confirm(new_pair: Callable[[], Pair], rows: list[Row]) -> None:
    """Measure again whatever moved, each time in new processes: one process can be slow all its life.

    The gravest go first, a batch at a time. Once one failure is certain, the rest keep their first reading.
    """
    suspects = sorted((row for row in rows if _suspect(row)), key=lambda row: -row.doubt)
    gains = [row for row in rows if row.timed and row.verdict == "better"]
    queue = suspects + gains[:BATCH]
    for first in range(0, len(queue), BATCH):
        batch = remaining = queue[first : first + BATCH]
        for _ in range(CONFIRMATIONS):
            with closing(new_pair()) as pair:
                for row in remaining:
                    row.readings.append(pair.read(row.name))
            remaining = [row for row in remaining if _suspect(row)]
            if not remaining:
                break
        if any(row.verdict in FAILURES for row in batch):
            return


def _suspect(row: Row) -> bool:
    return row.doubt > (0.5 if row.timed else 1.0)

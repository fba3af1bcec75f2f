"""Makes a counterexample one that could be checked by hand: few outcomes, and small round numbers."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from emverify.conjectures.search.blocks import Block, blocks_of, with_blocks
from emverify.conjectures.search.climbing import Climb, Point
from emverify.conjectures.search.findings import MAX_OUTCOMES, Finding, confirm
from emverify.conjectures.search.goals import Goal
from emverify.conjectures.search.outcomes import may_change_outcomes, outcomes, without
from emverify.conjectures.search.roundings import (
    MAX_BITS,
    SMALL_NUMBERS,
    binary_roundings,
    decimal_roundings,
    nearest_roundings,
    on_grid,
)
from emverify.conjectures.search.slack import Trial, try_case
from emverify.conjectures.search.variables import Variables, parameter_axes, unit_of
from emverify.instances.case import Case
from emverify.theorems.runner import Check

ROOM = 0.05  # the relative excess that is sought before rounding, which uses some of it up
MAX_DWINDLING = 100  # the factor by which rounding may cut that excess
MAX_REPAIR = 150  # evaluations, in a search for that room


class Simplifier:
    """Keeps each change after which the case still fails in floating point, and then confirms the last."""

    def __init__(
        self,
        check: Check,
        vary: Collection[str],
        finding: Finding,
        deadline: float,
        certify_by: Callable[[], float],
    ) -> None:
        self.check = check
        self.vary = vary
        self.finding = finding
        self.deadline = deadline
        self.certify_by = certify_by
        """Gives the deadline for a certificate that is begun now."""
        self.history = [finding.trial]
        self.attempt = partial(try_case, check, hasten=True)
        self.rng = np.random.default_rng(0)

    @property
    def case(self) -> Case:
        return self.history[-1].case

    @property
    def least_excess(self) -> float:
        """One that dwindled further would end as rounding error, or as a tie that balls cannot settle."""
        return min(self.history[0].excess, ROOM) / MAX_DWINDLING

    def with_fewer_outcomes(self) -> Finding:
        """Drops runs of outcomes that halve in length. If too many are left, a search may repair a drop."""
        if may_change_outcomes(self.case, self.vary):
            self._accept(self._with_room(self.history[-1]))
            converges = _converges(self.case)
            length = outcomes(self.case) // 2
            while length:
                self._drop_runs(length, converges, search=False)
                length //= 2
            self._drop_runs(1, converges, search=True)
        return self._confirmed()

    def with_round_numbers(self) -> Finding:
        self._accept(self._with_room(self.history[-1]))
        for _ in range(2):  # rounding one array may make room in another
            for place in reversed(range(len(blocks_of(self.case, self.vary)))):
                self._round(place)
        return self._confirmed()

    def _confirmed(self) -> Finding:
        """The latest case that is as well established as the first, by bisection if the last is not."""
        good, bad = 0, len(self.history)
        place = bad - 1
        while good < place:
            found = confirm(self.check, self.vary, self.history[place], self.certify_by())
            if found is not None and found.certified >= self.finding.certified:
                good, self.finding = place, found
            else:
                bad = place
            place = (good + bad) // 2
        return self.finding

    def _is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def _try(self, build: Callable[[], Case], *, search: bool = False) -> bool:
        if not self._is_late():
            with suppress(Exception):  # as in the search, a changed case need not be valid
                trial = self.attempt(build())
                return self._accept(self._with_room(trial, self.least_excess) if search else trial)
        return False

    def _accept(self, trial: Trial) -> bool:
        keeps = trial.fails and trial.excess >= self.least_excess
        if keeps and trial is not self.history[-1]:
            self.history.append(trial)
        return keeps

    def _with_room(self, trial: Trial, room: float = ROOM) -> Trial:
        # The statistics stay, since they may be round already.
        variables = Variables(trial.case, set(self.vary) - {"outcomes"})
        if trial.excess > room or not variables.size or self._is_late():
            return trial

        evaluations = count()

        def is_done(tried: Trial | None) -> bool:
            is_spent = self._is_late() or next(evaluations) > MAX_REPAIR
            return is_spent or (tried is not None and tried.excess > room)

        origin = Point(variables, np.zeros(variables.size), trial)
        return Climb(self.attempt, origin, Goal(), self.rng, is_done).run(rearrange=False).trial or trial

    def _drop_runs(self, length: int, converges: bool, *, search: bool) -> None:
        first = 0
        while first < outcomes(self.case) and not (search and outcomes(self.case) <= MAX_OUTCOMES):
            if not self._try(partial(without, self.case, slice(first, first + length)), search=search):
                first += length
            elif converges and not _converges(self.case):  # it has left the kind of case that was drawn
                self.history.pop()
                first += length

    def _round(self, place: int) -> None:
        block = blocks_of(self.case, self.vary)[place]
        if block.kind == "covariance":
            unit = 2.0 ** np.round(np.log2(block.values.diagonal().min()))
            any(self._set(block, on_grid(block.values, unit / 2**k)) for k in range(MAX_BITS))
        elif block.kind == "positive" and block.field in ("weights", "counts"):
            self._round_positive(place)
        else:
            scale = unit_of(self.case, block, parameter_axes(self.case))
            units = np.broadcast_to(2.0 ** np.ceil(np.log2(scale)), block.values.shape)
            # Statistics that were drawn as small integers need no simpler ones.
            roundings = nearest_roundings if block.kind == "statistics" else binary_roundings
            self._round_entries(place, lambda index, value: roundings(value, units[index]))

    def _round_positive(self, place: int) -> None:
        block = blocks_of(self.case, self.vary)[place]
        relative = block.values / block.values[block.free].min()
        any(self._set(block, np.round(relative * least)) for least in SMALL_NUMBERS)
        self._round_entries(place, lambda index, value: decimal_roundings(value))

    def _round_entries(self, place: int, roundings: Callable[[Any, float], Iterator[float]]) -> None:
        """Each entry takes the first of its roundings that will do."""
        for index in map(tuple, np.argwhere(blocks_of(self.case, self.vary)[place].free)):
            block = blocks_of(self.case, self.vary)[place]
            for number in dict.fromkeys(roundings(index, block.values[index])):
                values = block.values.copy()
                values[index] = number
                if number == block.values[index] or self._set(block, values):
                    break

    def _set(self, block: Block, values: Any) -> bool:
        return self._try(partial(with_blocks, self.case, [block._replace(values=values)]))


def _converges(case: Case) -> bool:
    return case.solve(accelerate=True).status == "converged"

"""The choice of the number of components and the form of covariance, by BIC.

Every model is first screened with a few starts. Only one that might win gets a full search, and only the
winner is run to its limit and examined.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from emverify._core.deferred import amended
from emverify.fitting.candidates import Candidate, bic
from emverify.fitting.estimating import estimate
from emverify.fitting.pruning import is_sound, rank_key
from emverify.fitting.result import Fit
from emverify.fitting.search import GlobalSearch
from emverify.fitting.settings import Progress, Settings
from emverify.models.base import BaseModel

WORSE = 2  # larger models in a row that end the trying
OPTIMISM = 3  # times the estimate of what a full search would add to a screening

Key = tuple[int | None, str | None]


def search_models(
    build: Callable[[int | None, str | None], Any],
    sizes: Sequence[int | None],
    forms: Sequence[str | None],
    *,
    start: Any,
    starts: int | None,
    seed: int | np.random.Generator,
    plain: bool,
    max_iter: int,
    tol: float,
    keep_path: bool,
    progress: Progress,
) -> Fit:
    """The best fit of `build(size, form)`. `sizes` are in rising order."""
    settings = Settings(start, starts, seed, plain, max_iter, tol, keep_path, progress)
    if len(sizes) == len(forms) == 1:
        return estimate(GlobalSearch(build(sizes[0], forms[0]), settings))
    return _Selection(build, sizes, forms, settings).best()


class _Selection:
    def __init__(
        self,
        build: Callable[[int | None, str | None], Any],
        sizes: Sequence[int | None],
        forms: Sequence[str | None],
        settings: Settings,
    ) -> None:
        self.build = build
        self.sizes = sizes
        self.settings = settings
        self.waiting = {form: list(sizes) for form in forms}
        self.searches: dict[Key, GlobalSearch] = {}
        self.fits: dict[Key, Fit] = {}
        self.refusal: ValueError | None = None
        self.noun = BaseModel.noun

    def best(self) -> Fit:
        while True:
            for form in self.waiting:
                self._grow(form)
            if not self.searches:
                assert self.refusal
                raise self.refusal
            leader = min(self.searches, key=self._bic)
            hopeful = [key for key in self.searches if self._may_win(key, leader)]
            if hopeful:
                key = min(hopeful, key=self._bic)
                self.searches[key].complete(self._target(self.searches[key]))
            elif leader in self.fits:
                return self._with_table(leader)
            else:
                self.fits[leader] = estimate(self.searches[leader])

    def _grow(self, form: str | None) -> None:
        """Screen larger models of this form until they have stopped improving."""
        while self.waiting[form]:
            tried = [key for key in self.searches if key[1] == form]
            if tried and len(tried) - 1 - tried.index(min(tried, key=self._bic)) >= WORSE:
                return
            size = self.waiting[form].pop(0)
            try:
                model = self.build(size, form)
            except ValueError as error:  # too few rows for this size, or columns that this form cannot fit
                self.refusal = self.refusal or error
                self.waiting[form].clear()
                return
            self.noun = model.noun
            search = GlobalSearch(model, self.settings.at_stage(f"{self._describe((size, form))}: "))
            # Within its own form, so that a form is not abandoned before it has enough components.
            search.screen(size or 1, self._target(search, tried))
            self.searches[size, form] = search

    def _bic(self, key: Key) -> float:
        if key in self.fits:
            fit = self.fits[key]
            return math.inf if fit.verdict in ("collapsing", "decreasing") else fit.bic
        search = self.searches[key]
        return bic(rank_key(search.leader), search.size, search.model.count)

    def _may_win(self, key: Key, leader: Key) -> bool:
        search = self.searches[key]
        if search.is_complete:
            return False
        if key == self._smaller(leader):  # the leader's last component may only make up for a poor start
            return True
        # A search that gained much for the leader shows that these data have many maxima.
        gain = self._beyond_smaller(leader, self.searches[leader].gain)
        potential = OPTIMISM * max(self._beyond_smaller(key, search.lead), gain)
        return not self._bic(key) - 2 * potential > self._bic(leader)

    def _smaller(self, key: Key) -> Key | None:
        place = self.sizes.index(key[0])
        return (self.sizes[place - 1], key[1]) if place else None

    def _beyond_smaller(self, key: Key, gain: float) -> float:
        """The part of a gain that is more than catching up with the next smaller model."""
        smaller = self._smaller(key)
        if smaller is None or not is_sound(self.searches[key].leader):
            return gain
        return min(gain, max(self.searches[key].leader.loglik - rank_key(self.searches[smaller].leader), 0))

    def _target(self, search: GlobalSearch, rivals: Sequence[Key] | None = None) -> float:
        """The log-likelihood that it needs to beat the others."""
        others = [
            key for key in (self.searches if rivals is None else rivals) if self.searches[key] is not search
        ]
        return (bic(0, search.size, search.model.count) - min(map(self._bic, others), default=math.inf)) / 2

    def _describe(self, key: Key) -> str:
        size, form = key
        parts = [f"{size} {self.noun}{'' if size == 1 else 's'}"] if len(self.sizes) > 1 else []
        return ", ".join([*parts, str(form)] if len(self.waiting) > 1 else parts)

    def _candidate(self, key: Key, winner: Key) -> Candidate:
        search, value = self.searches[key], self._bic(key)
        if not math.isfinite(value):
            return Candidate(*key, None, search.size, None, "collapsed")
        loglik = self.fits[key].loglik if key in self.fits else rank_key(search.leader)
        if key == winner:
            return Candidate(*key, loglik, search.size, value, "chosen")
        return Candidate(*key, loglik, search.size, value, "searched" if search.is_complete else "given up")

    def _with_table(self, winner: Key) -> Fit:
        forms = list(self.waiting)
        keys = sorted(self.searches, key=lambda key: (forms.index(key[1]), key[0] or 0))
        fit = self.fits[winner]
        note = f"BIC chooses {self._describe(winner)}, among {len(keys)} models."
        if len(self.sizes) > 1 and winner[0] == self.sizes[-1]:
            note += f" More {self.noun}s may be better still."
        candidates = tuple(self._candidate(key, winner) for key in keys)
        return amended(fit, notes=(note, *fit.notes), candidates=candidates)

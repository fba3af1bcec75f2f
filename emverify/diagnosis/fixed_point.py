"""A point from which one step gains nothing: a maximum, unless its derivatives lead to something better."""

import math
from dataclasses import replace

import numpy as np

from emverify._core.numerics import Array
from emverify._params.kinds import SLACK, Mask
from emverify._params.local_charts import chart_at
from emverify._probing.bounds import NEAR, Bound
from emverify._probing.decorrelation import MAX_COORDINATES, decorrelated
from emverify._probing.degeneracy import Variance
from emverify._probing.derivatives import NotDifferentiable
from emverify._probing.linearisation import Linearisation, Modes, Progress
from emverify._solver.loop import Run
from emverify.diagnosis import infinity, saddles, slopes
from emverify.diagnosis.analysis import PointAnalysis
from emverify.diagnosis.facts import Fact, Inconclusive, Maximum, Saddle, StillRising
from emverify.diagnosis.neighbourhood import Neighbourhood
from emverify.diagnosis.result import GAIN
from emverify.diagnosis.saddles import NEUTRAL
from emverify.diagnosis.standard_errors import ON_A_BOUND, Uncertainty, uncertainty

OFF_LIMIT = (4, 8, 16, 32)  # difference steps along a flat direction, to where plain steps show their rate
SAME_RATE = 1e-4  # two measurements of an eigenvalue that differ by less agree
FINER = 1e-2  # of the usual probe, which along a flat direction is too long for an eigenvalue
INWARD = NEAR / 1000  # the move off a bound that measures the step's rate there, in the entry's unit


def still_rising(here: Neighbourhood, better: Run | None) -> PointAnalysis:
    return PointAnalysis(StillRising(gain=better.loglik - here.level if better else None), better=better)


def analyse_fixed_point(
    here: Neighbourhood, bounds: list[Bound], floors: list[Variance], progress: Progress | None
) -> PointAnalysis:
    """`floors` are variances that a black box clips."""
    target = here.target
    held = np.zeros(len(here.x), dtype=bool)
    held[[bound.entry for bound in bounds]] = True
    for floor in floors:
        held[floor.entries] = True
    # With the bounds held, an entry that merely happens to be small and positive can move freely.
    domain = target.domain.relaxed() if target.black_box else target.domain
    try:
        local = Linearisation(target, chart_at(domain, here.x, held), here.noise, progress)
    except (NotDifferentiable, np.linalg.LinAlgError):
        return PointAnalysis(Inconclusive(obstacle="no_jacobian"))
    rotated = decorrelated(local)
    axes = np.eye(local.chart.size) if rotated else ()
    if rotated and all(map(rotated.is_quadratic_along, axes, rotated.information.diagonal())):
        local, rotated = rotated, None
    if local.modes is None:
        return PointAnalysis(Inconclusive(obstacle="no_jacobian"))
    point = _FixedPoint(here, local, local.modes, bounds, held)
    return point.refutation(rotated) or point.maximum(floors)


class _FixedPoint:
    def __init__(
        self, here: Neighbourhood, local: Linearisation, modes: Modes, bounds: list[Bound], held: Mask
    ) -> None:
        self.here = here
        self.local = local
        self.modes = modes
        self.bounds = bounds
        self.held = held
        rates = [(self._rate_at(bound), bound.entry) for bound in bounds]
        self.bound_rate = max((rate for rate, _ in rates), default=0.0)
        if local.chart.size:
            entry = local.chart.entries[np.abs(modes.vectors[0]).argmax()]
            rates.append((float(abs(modes.values[0])), int(entry)))
        self.rate, slowest = max(rates, default=(0.0, 0))
        self.slowest = here.target.label(slowest)

    def _rate_at(self, bound: Bound) -> float:
        """The factor by which EM's step multiplies the distance from the bound."""
        here, move = self.here, INWARD * bound.inward
        rate = float((here.target.step(here.x + move) - here.step)[bound.entry] / move[bound.entry])
        return rate if math.isfinite(rate) else 0.0

    def _with_rates(self, fact: Fact, better: Run | None = None) -> PointAnalysis:
        return PointAnalysis(fact, self.rate, self.slowest, better=better, bound_rate=self.bound_rate)

    def _saddle(self, better: Run, bound: Bound | None = None) -> PointAnalysis:
        here = self.here
        saddle = Saddle(
            gain=better.loglik - here.level,
            rate=self.rate,
            slowest=self.slowest,
            bound=here.target.label(bound.entry) if bound else None,
            exact_zero=bound is not None and bool(here.x[bound.entry] == 0),
        )
        return self._with_rates(saddle, better)

    def refutation(self, rotated: Linearisation | None) -> PointAnalysis | None:
        """What shows, at first or second order, that the point is no maximum."""
        here = self.here
        local = self.local
        modes = self.modes
        target = self.here.target
        repels = bool((modes.values.real > 1 + NEUTRAL).any())
        attracts = not repels and (modes.values.real < 1 - NEUTRAL).any()
        if target.black_box and attracts and (minimum := slopes.minimum_at(here, local)):
            return self._with_rates(minimum)
        for bound in self.bounds:
            if bound.rises and (better := saddles.off_bound(here, bound)):
                return self._saddle(better, bound)
        if repels and (better := saddles.after_perturbation(here, local, modes)):
            return self._saddle(better)
        if not self._newton_gains_nothing() and (better := here.better_run(here.x)):
            return still_rising(here, better)
        if infinity.needs_rays(target) and (found := infinity.divergence_at(here, local, modes, rotated)):
            return PointAnalysis(found)
        if self.rate > 1 + NEUTRAL:
            return self._with_rates(Inconclusive(obstacle="repelling"))
        slope = slopes.slope_at(here, local, self.held) if target.black_box else None
        return self._with_rates(slope) if slope else None

    def _newton_gains_nothing(self) -> bool:
        """Whether the point is the top of a well-measured quadratic, so that a run from it is not needed."""
        local = self.local
        if self.held.any() or self.rate > 1 - NEUTRAL or not 0 < local.chart.size <= MAX_COORDINATES:
            return False
        if not (local.dense and np.isfinite(local.information).all()):
            return False
        least = np.linalg.eigvalsh(local.information)[0]
        return bool(least > local.resolution and local.gradient @ local.gradient / least < GAIN)

    def maximum(self, floors: list[Variance]) -> PointAnalysis:
        """For a point with no way up at first or second order. A flat direction may still hold one."""
        here, local, target = self.here, self.local, self.here.target
        faces = local.chart.edges
        floored = _on_model_floor(here)
        names = (
            *(target.label(entry) for entry in (*(bound.entry for bound in self.bounds), *faces)),
            *(name for name, block in target.layout.split(floored).items() if block.any()),
            *(floor.name for floor in floors),
        )
        if faces:  # a face of a constraint set holds no one parameter
            errors = Uncertainty(withheld=ON_A_BOUND)
        elif floored.any():
            errors = uncertainty(Linearisation(target, target.chart(here.x, self.held | floored), here.noise))
        else:
            errors = uncertainty(local)
        # Central differences do not see a cubic term, but at an inflection one end of a probe is higher.
        rises = (abs(found.first) - found.second / 2 for found in local.differences.values())
        if errors.withheld is None and not names and here.level + max(rises, default=0) <= here.bar:
            return replace(self._with_rates(Maximum()), uncertainty=errors)
        off_limit = self._refine_leading_mode() if errors.singular and not names else None
        if better := saddles.after_perturbation(here, local, self.modes):
            return self._saddle(better)
        attracting = self.modes.values.real <= 1 - NEUTRAL
        return replace(
            self._with_rates(Maximum(bounds=names, flat=not attracting.all())),
            uncertainty=errors,
            off_limit=off_limit,
            rate_across=float(np.abs(self.modes.values[attracting]).max(initial=0)),
        )

    def _refine_leading_mode(self) -> Array | None:
        """Measure its eigenvalue again with a short probe. If that is neutral, return a point along it."""
        here, local, values = self.here, self.local, self.modes.values
        if abs(values[0].imag) >= NEUTRAL:
            return None
        direction = self.modes.vectors[0].real
        finer = float(local.jacobian_times(direction, FINER) @ direction / (direction @ direction))
        if values[0].real < finer - SAME_RATE:
            values[0] = min(finer, 1)
        self.rate = float(abs(values[0]))
        if values[0].real <= 1 - NEUTRAL:
            return None
        for probes in OFF_LIMIT:
            point = here.feasible(local.point(probes * local.probe_length(direction) * direction))
            if here.target.value(point) < here.level - infinity.DROP:
                break
        return point


def _on_model_floor(here: Neighbourhood) -> Mask:
    """The variances that rest on the model's floor."""
    layout, domain = here.target.layout, here.target.domain
    if here.offers.project is None or domain.projection:
        return layout.mask()
    free = layout.mask("positive", "spd") & ~domain.fixed
    lowered = here.x * (1 - SLACK * free)
    return free & (here.feasible(lowered) != lowered)

"""What a check records about one case, and the verdict that follows."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from emverify._core.numerics import ALGEBRAIC
from emverify.instances.words import UndecidedError
from emverify.oracles.errors import InconclusiveError

# In tolerances. A bound this far above zero gives a ratio of the two sides that is good to three digits.
MIN_RESOLVED_BOUND = 1e3
MIN_TOLERANCE = sys.float_info.min  # absolute: below this, numbers underflow
PROVED = "proved"  # the feature of a case whose limit was proved, and not only observed


@dataclass(frozen=True)
class Verdict:
    """What one case said about a claim. It is true only if `outcome` is "confirmed".

    Attributes
    ----------
    outcome : str
        "confirmed", "failed", "undecided" (a finite run could not tell) or "vacuous" (a hypothesis is
        broken, or the case is too simple to count).
    margin : float
        The least fraction of a rounding tolerance left unused: 1 is no error, and below 0 is a failure.
    detail : str
        The comparison with that margin, or why the case does not count.
    features : frozenset of str
        The kinds of case that it covered.
    tightness : dict
        For each inequality with a positive right side, the largest ratio of the left side to it. At 1 the
        bound is attained, and at 0.1 it is loose by a factor of ten.
    broken_hypothesis : str
        The hypothesis that the case does not meet, if that is why it is vacuous.
    """

    outcome: Literal["confirmed", "failed", "vacuous", "undecided"]
    margin: float
    detail: str
    features: frozenset[str] = frozenset()
    tightness: Mapping[str, float] = field(default_factory=dict, hash=False)
    broken_hypothesis: str = ""

    def __bool__(self) -> bool:
        return self.outcome == "confirmed"

    def __str__(self) -> str:
        if self.outcome == "confirmed":
            return f"confirmed (closest comparison: {self.detail})"
        return f"{self.outcome}: {self.detail}"


class SetAside(Exception):
    """Ends a check early. `judge` catches it."""


class Evidence:
    """Collects a check's comparisons. A claim's or a conjecture's function is given one for each case.

    The first argument of each method names the comparison or the condition, for the report. Comparisons
    made before a case is set aside can still fail it.

    Examples
    --------
    >>> def test_descent(case, evidence):
    ...     old, new = case.path(1)
    ...     evidence.at_most("K_y ≤ the fall in f", case.missing_kl(old, new), case.f(old) - case.f(new))
    """

    def __init__(self) -> None:
        self.margin = math.inf
        self.closest = ""
        """The comparison that has the least margin."""
        self.tightness: dict[str, float] = {}
        self.features: set[str] = set()
        self.set_aside: tuple[Literal["vacuous", "undecided"], str] | None = None
        self.broken_hypothesis = ""

    def equal(self, what: str, got: Any, want: Any, tolerance: Any = None) -> None:
        """`got` is `want` to within `tolerance`, entry by entry. By default that is their rounding."""
        if np.ndim(got) and np.ndim(want) and (np.size(got) == 0) != (np.size(want) == 0):
            self.that(f"{what} has as many entries as it should", False)  # they would broadcast to nothing
            return
        tolerance = _rounding(got, want) if tolerance is None else tolerance
        self._record(what, np.abs(np.subtract(got, want)), tolerance)

    def at_most(self, what: str, small: Any, large: Any, tolerance: Any = None) -> None:
        """`small` exceeds `large` by at most `tolerance`, entry by entry. By default that is their rounding.

        Where `large` is positive, `small / large` is the inequality's tightness. So measure both sides from
        a natural zero: compare two gains, and not two values of f.
        """
        tolerance = _rounding(small, large) if tolerance is None else tolerance
        self._record(what, np.subtract(small, large), tolerance)
        resolved = np.greater(large, np.multiply(MIN_RESOLVED_BOUND, tolerance))
        if resolved.any():
            ratios = np.where(resolved, small, 0) / np.where(resolved, large, 1)
            self.tightness[what] = max(self.tightness.get(what, 0.0), float(ratios.max(initial=0)))

    def that(self, what: str, holds: Any) -> None:
        """An exact fact, which has no tolerance."""
        self._keep(1.0 if holds else -1.0, what if holds else f"not so: {what}")

    def reached(self, feature: str, when: Any = True) -> None:
        """Note a feature of the case, for `Claim.must_reach` and the record of what was covered."""
        if when:
            self.features.add(feature)

    def assume(self, hypothesis: str, holds: Any) -> None:
        """End the check here if a hypothesis of the claim is broken: that says nothing against the claim."""
        if not holds:
            self.set_aside = "vacuous", f"broken hypothesis: {hypothesis}"
            self.broken_hypothesis = hypothesis
            raise SetAside

    def decided(self, need: str, met: Any) -> None:
        """End the check here if a finite run could not tell, as when it used up its steps."""
        if not met:
            self.set_aside = "undecided", f"could not tell: needs {need}"
            raise SetAside

    def counts_if(self, need: str, met: Any) -> None:
        """Go on, but do not count a case so simple that a wrong library would pass it too."""
        if not met:
            self.set_aside = "vacuous", f"nothing failed, but a case counts only with {need}"

    def _record(self, what: str, excess: Any, tolerance: Any) -> None:
        tolerance = np.maximum(tolerance, MIN_TOLERANCE)
        with np.errstate(over="ignore"):
            used = np.divide(excess, tolerance).ravel()
        if used.size == 0:
            return
        worst = used.argmax()  # the first NaN, if there is one
        margin = -math.inf if math.isnan(used[worst]) else min(1.0, 1 - float(used[worst]))
        if margin < self.margin:
            error, allowed = (a.ravel()[worst] for a in np.broadcast_arrays(excess, tolerance))
            self._keep(margin, f"{what}: off by {max(error, 0):.3g}, tolerance {allowed:.3g}")

    def _keep(self, margin: float, detail: str) -> None:
        if margin < self.margin:
            self.margin = margin
            self.closest = detail


def _rounding(left: Any, right: Any) -> Any:
    """An infinite side has no rounding, and must not excuse every error."""
    sizes = np.abs(left) + np.abs(right)
    return ALGEBRAIC * (1 + np.where(np.isfinite(sizes), sizes, 0))


def judge(check: Callable[[Evidence], None], evidence: Evidence | None = None) -> Verdict:
    """Run a check, on new evidence unless that is given. A check that compared nothing has not passed."""
    evidence = evidence or Evidence()
    try:
        check(evidence)
    except SetAside:
        pass
    except (UndecidedError, InconclusiveError) as error:
        evidence.set_aside = "undecided", str(error)
    except Exception:
        if evidence.margin >= 0:  # otherwise the failed comparison is the cause, and says more
            raise
    margin = min(evidence.margin, 1.0)
    if margin < 0:
        return Verdict("failed", margin, evidence.closest, tightness=evidence.tightness)
    if evidence.set_aside:
        outcome, reason = evidence.set_aside
        return Verdict(outcome, margin, reason, broken_hypothesis=evidence.broken_hypothesis)
    if evidence.margin == math.inf:
        return Verdict("vacuous", margin, "nothing was compared")
    return Verdict("confirmed", margin, evidence.closest, frozenset(evidence.features), evidence.tightness)

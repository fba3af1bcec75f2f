"""What a check records about one case, and the verdict that follows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from emverify.oracles.sets import UnknownConeError


@dataclass(frozen=True)
class Verdict:
    """What one case said about a claim. It is true only if `outcome` is "confirmed".

    `outcome` is otherwise "failed", "undecided" (a finite run could not tell) or "vacuous" (a hypothesis is
    broken, or the case is too plain to count). `margin` is the least share of a tolerance left unused: 1 is
    no error at all, and below 0 is a failure. `detail` names the comparison with that margin, or says why the
    case does not count. `features` are the kinds of case that it covered.
    """

    outcome: Literal["confirmed", "failed", "vacuous", "undecided"]
    margin: float
    detail: str
    features: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return self.outcome == "confirmed"


class _SetAside(Exception):
    pass


class Evidence:
    """Collects a check's comparisons. Those made before a case is set aside can still fail it."""

    def __init__(self) -> None:
        self.margin = math.inf
        self.tightest = ""
        self.features: set[str] = set()
        self.set_aside: tuple[Literal["vacuous", "undecided"], str] | None = None

    def equal(self, what: str, got: Any, want: Any, tolerance: Any) -> None:
        """`got` is `want` to within `tolerance`, entry by entry."""
        self._record(what, np.abs(np.subtract(got, want)), tolerance)

    def at_most(self, what: str, small: Any, large: Any, tolerance: Any) -> None:
        """`small` does not exceed `large` by more than `tolerance`, entry by entry."""
        self._record(what, np.subtract(small, large), tolerance)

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
            raise _SetAside

    def decided(self, need: str, met: Any) -> None:
        """End the check here if a finite run could not tell, as when it used up its steps."""
        if not met:
            self.set_aside = "undecided", f"could not tell: needs {need}"
            raise _SetAside

    def counts_if(self, need: str, met: Any) -> None:
        """Go on, but do not count a case so plain that a wrong library would pass it too."""
        if not met:
            self.set_aside = "vacuous", f"nothing failed, but a case counts only with {need}"

    def _record(self, what: str, excess: Any, tolerance: Any) -> None:
        if np.size(excess) == 0:
            return
        used = np.ravel(np.divide(excess, tolerance))
        worst = int(np.argmax(used))  # the first NaN, if there is one
        margin = -math.inf if math.isnan(used[worst]) else min(1.0, 1 - float(used[worst]))
        if margin < self.margin:
            error, allowed = (np.ravel(a)[worst] for a in np.broadcast_arrays(excess, tolerance))
            self._keep(margin, f"{what}: off by {max(error, 0):.3g}, tolerance {allowed:.3g}")

    def _keep(self, margin: float, detail: str) -> None:
        if margin < self.margin:
            self.margin, self.tightest = margin, detail


def judge(check: Callable[[Evidence], None]) -> Verdict:
    """Run a check. One that compared nothing has not passed."""
    evidence = Evidence()
    try:
        check(evidence)
    except _SetAside:
        pass
    except UnknownConeError:
        evidence.set_aside = "undecided", "could not tell: needs a chart whose Jacobian has full rank there"
    except Exception:
        if evidence.margin >= 0:  # otherwise the failed comparison is the cause, and says more
            raise
    margin = min(evidence.margin, 1.0)
    if margin < 0:
        return Verdict("failed", margin, evidence.tightest)
    if evidence.set_aside:
        return Verdict(evidence.set_aside[0], margin, evidence.set_aside[1])
    if evidence.margin == math.inf:
        return Verdict("vacuous", margin, "nothing was compared")
    return Verdict("confirmed", margin, evidence.tightest, frozenset(evidence.features))

"""What a diagnosis holds. Names and text may come from users, so whoever shows them must escape them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from emverify.display import Displayed
from emverify.numerics import Array

Verdict = Literal[
    "maximum",
    "climbing",
    "saddle",
    "boundary",
    "collapsing",
    "unbounded",
    "cycling",
    "stuck",
    "decreasing",
    "undecided",
]

ARRIVED = 1e-4  # nats. A point this close to a maximum is within 0.015 standard errors of it.


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive iterates. Each array has one entry, or row, for each of them."""

    kind: Literal["run", "plain", "accelerated"]
    """The user's own "run", or how the diagnosis went on from its end. Rates describe plain steps only."""
    steps: Array
    """The iterates' numbers. A stretch begins with the last iterate of the one before, or just beside it."""
    logliks: Array
    """All finite."""
    lengths: Array | None = None
    """The Euclidean length of the step that led to each iterate, and NaN for the first. None with no path."""
    path: Array | None = None
    """A column for each of `Diagnosis.names`. None if the run did not keep its iterates."""


@dataclass(frozen=True, eq=False)
class Split:
    """The natural parameter of a `Problem`, as the part that the E step depends on and the rest."""

    accurate: Array
    spare: Array
    dimensions: tuple[int, int]
    """Of the accurate part and of the spare part."""
    last_steps: tuple[float, float]
    """How far each part moved in the last plain step that was taken."""


@dataclass(frozen=True, eq=False)
class Diagnosis(Displayed):
    """What a run did. None stands for what could not be measured, or does not apply."""

    verdict: Verdict
    reason: str
    """The verdict in a sentence or two."""
    evidence: tuple[str, ...] = ()
    """What was measured, one sentence for each fact."""
    advice: str = ""
    """What to do next."""
    claim: str | None = None
    """The id of the papers' result that applies, as `emverify theorems` takes it."""
    onset: int | None = None
    """The step of the first decrease or NaN, or from which a variance collapses."""
    culprit: str | None = None
    """The parameter that collapses, escapes, cycles, is stuck or first went wrong."""

    loglik: float | None = None
    """Where the run stopped."""
    gap: float | None = None
    """The gain in nats still to come, measured by going on. It is infinite if there is no bound, and at a
    saddle it counts what leaving it gains. From a trace it is a best guess inside `gap_range`."""
    gap_range: tuple[float, float] | None = None
    """From a trace alone: the least and the most that is likely to come."""
    limit_loglik: float | None = None
    """`loglik + gap`, if that is finite."""
    destination: Verdict | None = None
    """What the point is that going on leads to: for a run that is climbing, usually "maximum"."""
    steps_needed: int | None = None
    """Plain steps until less than 1e-4 nats remain."""

    rate: float | None = None
    """The factor by which a plain step shrinks the distance to the limit; the gap shrinks by its square.
    It is 1 where convergence is sublinear, and above 1 at most saddles."""
    exponent: float | None = None
    """Where convergence is sublinear: the distance to the limit falls like `k**-exponent`."""
    gap_exponent: float | None = None
    """Where convergence is sublinear: the gap falls like `k**-gap_exponent`."""
    lojasiewicz: float | None = None
    """The Łojasiewicz exponent that the rate implies by Corollary 2: 1/2 if it is linear."""
    slowest: str | None = None
    """The parameter that moves most in the direction that has this rate."""
    missing_information: float | None = None
    """The largest fraction of missing information over all directions, if the step is EM's."""
    missing_fractions: Any = field(default=None, repr=False)
    """In the shape of `params`: the share of each estimate's variance that is due to the missing data."""
    split: Split | None = field(default=None, repr=False)

    params: Any = field(default=None, repr=False)
    """Where the run stopped: a dict of arrays, or one array. For a trace, a dict of numbers by column."""
    estimates: Any = field(default=None, repr=False)
    """In the shape of `params`: the maximum that going on leads to, or else `params` itself."""
    standard_errors: Any = field(default=None, repr=False)
    """Those of `estimates`, in the same shape, from the observed information. Zero for what is held."""
    withheld: str | None = field(default=None, repr=False)
    """Why there are no standard errors."""

    names: tuple[str, ...] = field(default=(), repr=False)
    """One for each number in `params`, such as "means[0, 1]": block after block, each in C order."""
    stretches: tuple[Stretch, ...] = field(default=(), repr=False)
    """The user's run if there is one, and then each way in which the diagnosis went on."""
    model: Any = field(default=None, repr=False)
    """The model, `Problem` or `BlackBox` that was run. A model holds its own data."""
    data: Any = field(default=None, repr=False)
    """For a fitted estimator, its rows as a two-dimensional array. For a black box, its opaque data."""
    passes: int = field(default=0, repr=False)
    """The E steps that the diagnosis took."""

    @property
    def converged(self) -> bool:
        """Whether the run ended at a local maximum, inside the domain or on an edge that belongs to it."""
        return self.verdict in ("maximum", "boundary") and self.claim != "fail-1"

    def facts(self) -> Iterator[tuple[str, str]]:
        """The figures that are known, each with a title, as text."""
        if self.loglik is not None:
            yield "Log-likelihood", f"{self.loglik:.6f}"
        if self.gap_range:
            low, high = self.gap_range
            yield "Still to gain", f"{low:.2g} to {high:.2g} nats" if low else f"less than {high:.2g} nats"
        elif self.gap == float("inf"):
            yield "Still to gain", "there is no bound"
        elif self.gap is not None:
            yield "Still to gain", f"{self.gap:.3g} nats" if abs(self.gap) >= 1e-9 else "less than 1e-09 nats"
        if self.steps_needed:
            yield "Steps needed", f"about {self.steps_needed:,} plain steps, to be within {ARRIVED:g} nats"
        if self.exponent is not None:
            implied = f", so the Łojasiewicz exponent is {self.lojasiewicz:.3f}" if self.lojasiewicz else ""
            yield "Rate of EM", f"sublinear: the distance falls like k^-{self.exponent:.3f}{implied}"
        elif self.rate is not None:
            yield "Rate of EM", f"{self.rate:.4f}" + (", linear" if self.lojasiewicz else "")
        if self.slowest:
            yield "Slowest direction", f"chiefly {self.slowest}"
        if self.missing_information is not None:
            yield "Missing information", f"{self.missing_information:.1%} in the slowest direction"
        if self.split:
            yield "Dimensions", "{} accurate, {} spare".format(*self.split.dimensions)
        if self.withheld:
            yield "Standard errors", f"withheld: {self.withheld}"

    def grounds(self) -> Iterator[tuple[str, str]]:
        """The evidence, the claim and the advice, in the same way."""
        yield from (("" if i else "Evidence", fact) for i, fact in enumerate(self.evidence))
        if self.claim:
            yield "Paper's result", f"{self.claim} (emverify theorems {self.claim})"
        if self.advice:
            yield "Next", self.advice

    def __str__(self) -> str:
        lines = [("Verdict", f"{self.verdict}. {self.reason}"), *self.facts(), *self.grounds()]
        width = max(len(title) for title, _ in lines) + 2
        return "\n".join(title.ljust(width) + text for title, text in lines)

"""What a diagnosis holds. Names and text may come from users, so whoever shows them must escape them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from emverify._core.deferred import deferrable
from emverify._core.display import Displayed
from emverify._core.numerics import Array
from emverify.diagnosis.decay import Rates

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
GAIN = 1e-6  # nats, the least that counts as an improvement: a move of 0.001 standard errors
NEGLIGIBLE = 1e-9  # nats, below which a gap is not printed

# For each cause, its verdict and the id of the papers' result that applies.
CAUSES: dict[str, tuple[Verdict, str]] = {
    "maximum": ("maximum", "cor-2"),
    "active_bound": ("boundary", "thm-2"),
    "open_edge": ("boundary", "fail-1"),
    "still_rising": ("climbing", "cor-2"),
    "saddle": ("saddle", "thm-2"),
    "collapse": ("collapsing", "fail-1"),
    "divergence": ("unbounded", "fail-1"),
    "spiral": ("cycling", "fail-2"),
    "oscillation": ("cycling", "fail-3"),
    "redundancy": ("cycling", "fail-4"),
    "slope": ("stuck", "thm-2"),
    "minimum": ("stuck", "thm-2"),
    "better_neighbour": ("stuck", "note-stuck"),
    "decrease": ("decreasing", "em-monotone"),
    "breakdown": ("decreasing", "em-monotone"),
    "rounding": ("decreasing", "em-monotone"),
    "underflow": ("decreasing", "em-monotone"),
    "overflow": ("decreasing", "em-monotone"),
    "zero_log_zero": ("decreasing", "em-monotone"),
    "zero_over_zero": ("decreasing", "em-monotone"),
    "unused_state": ("decreasing", "em-monotone"),
    "lost_symmetry": ("decreasing", "em-monotone"),
    "endless_path": ("undecided", "fail-2"),
    "out_of_steps": ("undecided", "thm-2"),
    "inconclusive": ("undecided", "thm-2"),
}


NO_MAXIMUM = "they mean something only at a maximum"
# The fields that describe a maximum, as they are where there is none.
NO_LIMIT: dict[str, Any] = {
    **dict.fromkeys(("destination", "limit_loglik", "steps_needed", "slowest", *Rates._fields)),
    **dict.fromkeys(("missing_information", "missing_fractions", "standard_errors", "covariance")),
    "withheld": NO_MAXIMUM,
}


def labelled(cause: str) -> dict[str, Any]:
    """The fields of a `Diagnosis` that follow from its cause."""
    verdict, claim = CAUSES[cause]
    return {"verdict": verdict, "cause": cause, "claim": claim}


class Finding(NamedTuple):
    """A verdict with its text. The fields are those of `Diagnosis`."""

    verdict: Verdict
    cause: str
    reason: str
    evidence: tuple[str, ...] = ()
    advice: str = ""
    claim: str | None = None
    onset: int | None = None
    culprit: str | None = None


class Figure(NamedTuple):
    """One line of a report: a short `value`, and a `note` that continues it."""

    title: str
    value: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive iterates, with an entry or a row for each in `steps`, `logliks`, `lengths` and `path`.

    `kind` is "run" for your own steps, and "plain" or "accelerated" for those that the diagnosis added.
    `steps` numbers the iterates: a stretch begins with the last of the one before, or with a perturbation of
    it. `lengths` is the Euclidean length of the step that led to each, and NaN for the first. `path` has a
    column for each of `Diagnosis.names`. Those two are None if the run did not keep its iterates.
    """

    kind: Literal["run", "plain", "accelerated"]
    steps: Array
    logliks: Array
    lengths: Array | None = None
    path: Array | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """The natural parameter of a `Problem`: the `accurate` part, which the E step needs, and the `spare`.

    `dimensions` are theirs, and `last_steps` says how far each moved in the last plain step.
    """

    accurate: Array
    spare: Array
    dimensions: tuple[int, int]
    last_steps: tuple[float, float]


@deferrable("standard_errors", "missing_fractions", "covariance")
@dataclass(frozen=True, eq=False)
class Diagnosis(Displayed):
    """What a run did. It prints as text and displays in a notebook. What is not known is None.

    Attributes
    ----------
    verdict : str
        "maximum", "boundary", "climbing", "saddle", "collapsing", "unbounded", "cycling", "stuck",
        "decreasing" or "undecided".
    cause : str
        A finer label for programs, such as "active_bound", "open_edge" or "underflow".
    reason, evidence, advice : str, tuple of str, str
        The verdict in words, what it rests on, and what to do next.
    claim : str
        The id of the papers' result that applies.
    culprit : str
        The parameter at fault.
    onset : int
        The step of the first decrease or NaN, or from which a variance collapses.
    destination : str
        The verdict on the point that further steps lead to.
    loglik, params
        Where the run stopped.
    estimates
        The maximum that the run leads to, or else `params`.
    gap : float
        The log-likelihood still to gain, in nats, and infinite if it has no bound. At a saddle it counts
        what leaving gains. `limit_loglik` is `loglik + gap`, if that is finite.
    gap_range : tuple of float
        The likely least and most, where `gap` is only an extrapolation. The most may be infinite.
    steps_needed : int
        Plain EM steps until less than 1e-4 nats remain.
    rate : float
        The factor by which a plain step shrinks the distance to the limit. It is above 1 at most saddles.
    slowest : str
        The parameter that moves most, in standard errors, in the direction that has this rate.
    gap_rate : float
        The same factor for the gap: the square of `rate`, except on the way to a bound.
    exponent, gap_exponent : float
        Where convergence is sublinear, `rate` is 1, and distance and gap fall like k to the minus these.
    lojasiewicz : float
        The Łojasiewicz exponent that attains this rate in Corollary 2.
    standard_errors
        Those of `estimates`, in their form, from the observed information, with zeros for what is fixed
        or at a bound. For a model they are computed when first read.
    covariance : ndarray
        The covariance matrix behind them, with a row and a column for each of `names`.
    withheld : str
        Why there are no standard errors.
    missing_information, missing_fractions
        The largest fraction of missing information over all directions, and the fraction of each estimate's
        variance that is due to it. Both assume that the step is exact EM.
    split : Split
        For a `Problem`, the accurate and spare parts of its parameter.
    stretches : tuple of Stretch
        The run, and the further steps that the diagnosis took.
    names : tuple of str
        One for each number in `params`, such as "means[0, 1]".
    model, data
        What was run, and on what.
    passes : int
        The E steps that the diagnosis took.
    """

    verdict: Verdict
    reason: str
    evidence: tuple[str, ...] = ()
    advice: str = ""
    claim: str | None = None
    onset: int | None = None
    culprit: str | None = None

    loglik: float | None = None
    gap: float | None = None
    gap_range: tuple[float, float] | None = None
    limit_loglik: float | None = None
    destination: Verdict | None = None
    steps_needed: int | None = None

    rate: float | None = None
    gap_rate: float | None = None
    exponent: float | None = None
    gap_exponent: float | None = None
    lojasiewicz: float | None = None
    slowest: str | None = None
    missing_information: float | None = None
    missing_fractions: Any = field(default=None, repr=False)
    split: Split | None = field(default=None, repr=False)

    params: Any = field(default=None, repr=False)
    estimates: Any = field(default=None, repr=False)
    standard_errors: Any = field(default=None, repr=False)
    withheld: str | None = field(default=None, repr=False)

    names: tuple[str, ...] = field(default=(), repr=False)
    stretches: tuple[Stretch, ...] = field(default=(), repr=False)
    model: Any = field(default=None, repr=False)
    data: Any = field(default=None, repr=False)
    passes: int = field(default=0, repr=False)
    cause: str | None = None
    covariance: Array | None = field(default=None, repr=False)

    @property
    def converged(self) -> bool:
        """Whether the run ended at a local maximum, inside the domain or on an edge that belongs to it."""
        return self.verdict in ("maximum", "boundary") and self.cause != "open_edge"

    def facts(self) -> Iterator[tuple[str, str]]:
        # Each figure that is known, with its title.
        for title, value, note in figures(self):
            yield title, value + note
        if self.withheld:
            yield "Standard errors", f"withheld: {self.withheld}"

    def grounds(self) -> Iterator[tuple[str, str]]:
        yield from (("" if i else "Evidence", fact) for i, fact in enumerate(self.evidence))
        if self.claim:
            yield "Paper's result", f"{self.claim} (emverify theorems {self.claim})"
        if self.advice:
            yield "Next", self.advice

    def __str__(self) -> str:
        lines = [("Verdict", f"{self.verdict}. {self.reason}"), *self.facts(), *self.grounds()]
        width = max(len(title) for title, _ in lines) + 2
        return "\n".join(title.ljust(width) + text for title, text in lines)


def build_diagnosis(finding: Finding, rates: Rates | None = None, **others: Any) -> Diagnosis:
    """`others` are the remaining fields, but for `limit_loglik`, which follows from them."""
    loglik, gap = others.get("loglik"), others.get("gap")
    limit = None if loglik is None or gap is None or gap == math.inf else loglik + gap
    return Diagnosis(**finding._asdict(), **(rates or Rates())._asdict(), limit_loglik=limit, **others)


def figures(found: Diagnosis) -> Iterator[Figure]:
    """For the text and the page, which must agree."""
    if found.loglik is not None:
        yield Figure("Log-likelihood", f"{found.loglik:.6f}")
    if found.gap is not None:
        yield Figure("Still to gain", *_gap_in_words(found.gap, found.gap_range))
    if found.steps_needed:
        yield Figure(
            "Steps needed", about(found.steps_needed), f" plain steps, to be within {ARRIVED:g} nats"
        )
    if found.exponent is not None:
        implied = f", so the Łojasiewicz exponent is {found.lojasiewicz:.3f}" if found.lojasiewicz else ""
        yield Figure("Rate of EM", "sublinear", f": the distance falls like k^-{found.exponent:.3f}{implied}")
    elif found.rate is not None:
        yield Figure("Rate of EM", f"{found.rate:.4f}", ", linear" if found.lojasiewicz else "")
    if found.slowest and (found.rate is None or round(found.rate, 4)):  # at a rate of zero none is slow
        yield Figure("Slowest parameter", label(found, found.slowest))
    if found.missing_information is not None:
        yield Figure("Missing information", f"{found.missing_information:.1%}", " in the slowest direction")
    if found.split:
        yield Figure("Dimensions", "{} accurate, {} spare".format(*found.split.dimensions))


def label(found: Diagnosis, name: str) -> str:
    """One of `found.names`, with the data's columns in place of their numbers where a model knows them."""
    return label_in(found.model, found.names, name)


def label_in(model: Any, names: Sequence[str], name: str) -> str:
    if hasattr(model, "entry_label") and name in names:
        return str(model.entry_label(names.index(name)))
    return name


def _gap_in_words(gap: float, bounds: tuple[float, float] | None) -> tuple[str, str]:
    low, high = bounds or (gap, gap)
    if low == math.inf:
        return "no bound", ""
    if high == math.inf:
        guess = "" if rounded(gap) == rounded(low) else f", perhaps {gap:.3g}"
        return f"at least {low:.3g} nats", guess
    if low < NEGLIGIBLE and (bounds or high < NEGLIGIBLE):
        return f"less than {max(high, NEGLIGIBLE):.2g} nats", ""
    return f"{rounded(low)} to {rounded(high)} nats" if bounds else f"{gap:.3g} nats", ""


def about(count: int) -> str:
    return f"about {round(count, min(3 - len(str(count)), 0)):,}"


def rounded(guess: float) -> str:
    """To two digits, with no exponent for tens and hundreds."""
    return f"{float(f'{guess:.2g}'):g}"

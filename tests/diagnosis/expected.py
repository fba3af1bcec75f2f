"""What each named instance does, worked out from its mathematics and not from what the code says."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from emverify import instances, ties


class Expected(NamedTuple):
    build: Callable
    verdict: str
    claim: str
    rate: float | None = None
    exponent: float | None = None
    lojasiewicz: float | None = None


def with_options(instance, **options):
    return replace(instance, options={**instance.options, **options})


EXPECTED = {
    # z⁺ + p·z⁺^(2p−1) = z, so the factor is 1/2 for p = 1, and otherwise z falls like k^(−1/(2p−2)).
    "inst-rate, graph 1": Expected(lambda: instances.rate_graph(1), "maximum", "cor-2", 1 / 2, None, 1 / 2),
    "inst-rate, graph 2": Expected(lambda: instances.rate_graph(2), "maximum", "cor-2", 1, 1 / 2, 3 / 4),
    "inst-rate, graph 3": Expected(lambda: instances.rate_graph(3), "maximum", "cor-2", 1, 1 / 4, 5 / 6),
    "inst-rate, linear": Expected(instances.rate_linear, "maximum", "cor-2", 4 / 7, None, 1 / 2),
    "inst-rate, odd of 4": Expected(lambda: instances.rate_binomial(4), "maximum", "cor-2", 1, 1 / 2, 3 / 4),
    "inst-rate, odd of 6": Expected(lambda: instances.rate_binomial(6), "maximum", "cor-2", 1, 1 / 4, 5 / 6),
    # z halves, while w jumps between two branches or circles. Theorem 4's penalty, or staying put, ends it.
    "inst-spare and fail-3": Expected(instances.spare, "cycling", "fail-3"),
    "inst-spare, drift": Expected(instances.drift, "cycling", "fail-3"),
    "inst-spare, penalty": Expected(
        lambda: with_options(instances.spare(), spare_penalty=1.0), "maximum", "cor-2", 1 / 2, None, 1 / 2
    ),
    "inst-spare, drift with penalty": Expected(
        lambda: with_options(instances.drift(), spare_penalty=1.0), "maximum", "cor-2", 1 / 2, None, 1 / 2
    ),
    "inst-spare, nearest": Expected(
        lambda: with_options(instances.spare(), ties=ties.nearest), "maximum", "cor-2", 1 / 2, None, 1 / 2
    ),
    "inst-murray, saddle": Expected(instances.murray, "saddle", "thm-2", 16 / 15),
    "inst-murray, above": Expected(lambda: instances.murray(0.1), "maximum", "cor-2", 0.8838, None, 1 / 2),
    "inst-murray, below": Expected(lambda: instances.murray(-0.1), "maximum", "cor-2", 0.8838, None, 1 / 2),
    # The rate of the lifetime falls like 1/k; the pair's variance halves; the logit doubles.
    "inst-boundary and fail-1, lifetime": Expected(instances.censored_lifetime, "boundary", "fail-1"),
    "inst-boundary and fail-1, pair": Expected(instances.normal_pair, "collapsing", "fail-1"),
    "inst-boundary and fail-1, doubling": Expected(instances.doubling, "unbounded", "fail-1"),
    "inst-em-vs-em, curved": Expected(instances.curved_pair, "maximum", "cor-2", None, None, 1 / 2),
    "inst-em-vs-em, table": Expected(instances.table, "maximum", "cor-2", None, None, 1 / 2),
    # Its steps fall like k^(−4/5), which has no finite sum, and it turns once in the first 10,000.
    "fail-2": Expected(instances.spiral, "cycling", "fail-2"),
    "fail-4": Expected(instances.redundant, "cycling", "fail-4"),
}

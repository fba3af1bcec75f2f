"""Named problems that are ready to run: `instances.spare().solve()`."""

from emverify.instances.binomials import doubling, rate_binomial, rate_linear, redundant
from emverify.instances.case import Case, Instance
from emverify.instances.edges import censored_lifetime, levy, normal_pair
from emverify.instances.geometry import curved_pair, table, trinomial
from emverify.instances.hat import mexican_hat
from emverify.instances.polynomial import self_crossing
from emverify.instances.published import abo, allele_frequencies, linkage, moths, murray
from emverify.instances.toys import drift, rate_graph, spare, spiral, staircase, toy

__all__ = [
    "Case",
    "Instance",
    "curved_pair",
    "table",
    "trinomial",
    "mexican_hat",
    "self_crossing",
    "abo",
    "allele_frequencies",
    "censored_lifetime",
    "doubling",
    "drift",
    "levy",
    "linkage",
    "moths",
    "murray",
    "normal_pair",
    "rate_binomial",
    "rate_graph",
    "rate_linear",
    "redundant",
    "spare",
    "spiral",
    "staircase",
    "toy",
]

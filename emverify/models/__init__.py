"""Models for real data. Each is passed to `emverify.solve` with a dict of arrays as its start."""

from emverify.models.censored_exponential import CensoredExponential
from emverify.models.censored_normal import CensoredNormal
from emverify.models.hidden_markov import GaussianHMM, PoissonHMM
from emverify.models.latent_class import LatentClass
from emverify.models.missing_normal import MissingNormal
from emverify.models.mixtures import GaussianMixture, PoissonMixture

__all__ = [
    "CensoredExponential",
    "CensoredNormal",
    "GaussianHMM",
    "GaussianMixture",
    "LatentClass",
    "MissingNormal",
    "PoissonHMM",
    "PoissonMixture",
]

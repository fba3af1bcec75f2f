"""Models for real data. Each is passed to `emverify.solve` with a dict of arrays as its start."""

from emverify.models.latent_class import LatentClass
from emverify.models.mixtures import GaussianMixture, PoissonMixture

__all__ = ["GaussianMixture", "LatentClass", "PoissonMixture"]

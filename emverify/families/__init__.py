"""Exponential families `p(x, θ) = exp(θ·T(x) − ψ(θ))`, each given by its log-normaliser ψ."""

from emverify.families.family import Custom, Family
from emverify.families.finite import Finite
from emverify.families.gaussian import FullGaussian, Gaussian
from emverify.families.independent import Gamma, Poisson, Product
from emverify.families.reduction import reduce, restrict

__all__ = [
    "Custom",
    "Family",
    "Finite",
    "FullGaussian",
    "Gamma",
    "Gaussian",
    "Poisson",
    "Product",
    "reduce",
    "restrict",
]

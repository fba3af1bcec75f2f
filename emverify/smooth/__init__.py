"""Twice differentiable functions: objectives, and the kernels of regularizers."""

from emverify.smooth.functions import Composed, Function, Quadratic, Smooth, Sum, Taylor, outside

__all__ = ["Composed", "Function", "Quadratic", "Smooth", "Sum", "Taylor", "outside"]

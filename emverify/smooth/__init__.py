"""Twice differentiable functions: objectives, and the kernels of regularizers."""

from emverify.smooth.combined import Composed, Sum
from emverify.smooth.elementary import Quadratic
from emverify.smooth.functions import Curvature as Curvature
from emverify.smooth.functions import FirstOrder as FirstOrder
from emverify.smooth.functions import Function, Smooth
from emverify.smooth.functions import Taylor as Taylor
from emverify.smooth.functions import outside as outside

__all__ = ["Composed", "Function", "Quadratic", "Smooth", "Sum"]

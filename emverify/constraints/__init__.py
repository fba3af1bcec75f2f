"""Closed sets M of allowed parameters. Each minimises a step's objective over itself, and reports ties."""

from emverify.constraints.constraint import Constraint, Optimum
from emverify.constraints.convex import Affine, Ball, Box, Polytope, Unconstrained
from emverify.constraints.curve import Curve
from emverify.constraints.pieces import Points, Union
from emverify.constraints.surface import Surface

__all__ = [
    "Affine",
    "Ball",
    "Box",
    "Constraint",
    "Curve",
    "Optimum",
    "Points",
    "Polytope",
    "Surface",
    "Unconstrained",
    "Union",
]

"""The chord method: Newton's, with the Hessian factored once for many iterations and many M steps."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from emverify._core.kernels.modes import summing
from emverify._core.numerics import ALGEBRAIC, FEASIBLE, TIED, Array, scaled
from emverify.smooth.functions import Smooth
from emverify.smooth.regions import Region

CONTRACTION = 0.2  # from one step to the next. Where they shrink less, a new Hessian is the cheaper way on
MAX_ITERATIONS = 100  # in one M step: enough for several changes of face, with every digit gained after each


class Face:
    """The points of a polyhedron at which the rows `held` are equalities."""

    def __init__(self, region: Region, held: NDArray[np.bool_]) -> None:
        self.held, self.others = held, region.rows[~held]
        self.normals, self.limits = region.rows[held, :-1], region.rows[held, -1]
        count, n = self.normals.shape
        q, r = np.linalg.qr(self.normals.T, mode="complete")
        self.is_regular = count <= n and bool((np.abs(r.diagonal()) > FEASIBLE).all())
        self.tangents = q[:, count:]
        self.dual = lapack.dtrtrs(r[:count], q[:, :count].T)[0] if count and self.is_regular else self.normals
        """Takes a gradient to its Lagrange multipliers."""

    def nearest(self, x: Array) -> Array:
        return x + (self.limits - self.normals.dot(x)).dot(self.dual)

    def root_of_inverse(self, hessian: Array) -> Array | None:
        """Rows whose outer products sum to the inverse Hessian within the face. None unless it is convex."""
        if not self.tangents.size:
            return np.empty((0, len(hessian)))
        if not len(self.normals):
            return _root_of_inverse(hessian)
        root = _root_of_inverse(self.tangents.T.dot(hessian).dot(self.tangents))
        return None if root is None else root.dot(self.tangents.T)


def _root_of_inverse(matrix: Array) -> Array | None:
    upper, failure = lapack.dpotrf(matrix)
    return None if failure else lapack.dtrtri(upper)[0].T


class ChordMethod:
    """A shortcut for M steps on a polyhedron that follow one another, each from where the last one ended.

    It has no safeguards. It gives a point that meets the conditions for a minimum, by way of feasible points
    that are no higher than the start, or else NaN.
    """

    def __init__(self, region: Region) -> None:
        self.region, self.end = region, b""
        self.face: Face | None = None
        self.root: Array | None = None

    def minimise(self, function: Smooth, start: Array, tilt: Array) -> Array:
        x: Array | None = start
        if start.tobytes() != self.end:
            x = self._enter(self.region.is_active(start), start)
        if x is not None:
            with np.errstate(all="ignore"):
                x = self._iterate(function, x, tilt)
        self.end = b"" if x is None else x.tobytes()
        return np.full(len(start), np.nan) if x is None else x

    def _iterate(self, function: Smooth, start: Array, tilt: Array) -> Array | None:
        x: Array | None = start
        value, gradient = function.value_and_gradient(start)
        size = 1 + abs(value) + abs(tilt).dot(abs(start))
        ceiling, previous = value - tilt.dot(start) + TIED * size, math.inf
        for _ in range(MAX_ITERATIONS):
            assert self.face is not None
            assert x is not None
            if self.root is None:
                self.root, previous = self.face.root_of_inverse(function.taylor(x)[2]), math.inf
                if self.root is None:
                    return None
            point = np.empty(len(x))
            length, is_feasible = _step(self.root, self.face.others, gradient, tilt, size, x, point)
            if not length <= max(CONTRACTION * previous, ALGEBRAIC):
                self.root = None
                continue
            x, previous = point, length
            if not is_feasible:
                x = self._enter(self.face.held | (self._excess(point) > 0), point)
            elif length <= ALGEBRAIC:
                if not len(self.face.normals):
                    return point
                pulling = self.face.dual.dot(tilt - gradient) < 0
                pulling[: self.region.equalities] = False
                if not np.count_nonzero(pulling):
                    return self.face.nearest(point)
                held = self.face.held.copy()
                held[held] = ~pulling
                x = self._enter(held, point)
            if x is None:
                return None
            value, gradient = function.value_and_gradient(x)
            if not value - tilt.dot(x) <= ceiling:
                return None
        return None

    def _enter(self, held: NDArray[np.bool_], x: Array) -> Array | None:
        """Move `x` to the face of these rows, and of any others that the move would break."""
        self.root = None
        if self.face is None or not np.array_equal(held, self.face.held):
            self.face = Face(self.region, held)
        if not self.face.is_regular:
            return None
        x = self.face.nearest(self.face.nearest(x))  # the second time, a box's bounds are met exactly
        # A row that has just been released is still met as an equality, so rounding can break it.
        broken = (self._excess(x) > scaled(TIED, x)) & ~held
        return self._enter(held | broken, x) if broken.any() else x

    def _excess(self, x: Array) -> Array:
        return self.region.rows[:, :-1].dot(x) - self.region.rows[:, -1]


@summing
def _step(
    root: Array, others: Array, gradient: Array, tilt: Array, size: float, x: Array, point: Array
) -> tuple[float, bool]:
    """Write the next point, and give the step's length and whether the point obeys the rows `others`.

    The length is relative both ways: in the Hessian's metric to the `size` of the value, and plainly to `x`.
    """
    n, curved, plain = len(x), 0.0, 0.0
    for j in range(n):
        point[j] = 0.0
    for i in range(len(root)):
        coordinate = 0.0
        for j in range(n):
            coordinate += root[i, j] * (tilt[j] - gradient[j])
        curved += coordinate**2
        for j in range(n):
            point[j] += coordinate * root[i, j]
    for j in range(n):
        plain = max(plain, abs(point[j]) / (1 + abs(x[j])))
        point[j] += x[j]
    is_feasible = True
    for i in range(len(others)):
        total = 0.0
        for j in range(n):
            total += others[i, j] * point[j]
        is_feasible &= total <= others[i, n]
    return np.sqrt(curved / size) + plain, is_feasible

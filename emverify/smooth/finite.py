"""The smooth functions that the kernels can evaluate by themselves."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from emverify._core.numerics import CACHE_LINE, Array, Indices, aligned_zeros

Taylor = tuple[float, Array, Array]

# Products in one Hessian. Past this, forming it costs more than the calls from Python that avoid it.
LARGE = 300_000
GROUPED_COST = 2  # of a product within a group, against one about the family's mean
LINE = CACHE_LINE // 8  # the doubles in a cache line, and in the widest vector
NO_PAIRS, NO_SHARES, NO_MATRIX = np.empty((2, 0), np.intp), np.empty(0), np.empty((0, 0))


class FiniteSum(NamedTuple):
    """`complete·ψ + conditional·ψ_y + x·quadratic·x/2`, for a finite family that is seen in groups.

    The arrays are packed as `emverify._core.kernels` describes.
    """

    atoms: Array
    pairs: Indices = NO_PAIRS
    shares: Array = NO_SHARES
    complete: float = 1.0
    conditional: float = 0.0
    quadratic: Array = NO_MATRIX

    @property
    def is_large(self) -> bool:
        columns = self.atoms.shape[1] + (GROUPED_COST * self.pairs.shape[1] if self.conditional else 0)
        return columns * len(self.atoms) ** 2 > LARGE

    @property
    def is_convex(self) -> bool:
        """Whether the weights show it. Otherwise the fast M steps give up where the Hessian is indefinite."""
        return self.complete >= 0 and self.conditional >= 0 and not len(self.quadratic)

    def hessian(self, information: Array | float, missing_information: Array | float) -> Array:
        """From I_c and I_m."""
        n = len(self.atoms) - 1
        quadratic = self.quadratic if len(self.quadratic) else np.zeros((n, n))
        return self.complete * information + self.conditional * missing_information + quadratic

    def bind_taylor(self) -> Callable[[Array], Taylor]:
        """The function that gives the value, the gradient and the Hessian."""
        if self.is_large:
            from emverify.smooth import blocked

            return unpacked(partial(blocked.taylor, self), len(self.atoms) - 1)
        from emverify._core.kernels import small

        return unpacked(partial(small.taylor, *self), len(self.atoms) - 1)


def pack_atoms(statistics: Array, log_weights: Array) -> Array:
    """The kernels' `atoms`, from a row of `statistics` for each outcome. Each row starts on a cache line."""
    size, n = statistics.shape
    atoms = aligned_zeros(n + 1, in_cache_lines(size))
    atoms[:n, :size], atoms[n, :size], atoms[n, size:] = statistics.T, log_weights, -np.inf
    return atoms


def in_cache_lines(size: int) -> int:
    """A row's length, rounded up. Long rows get an odd number of lines, or all compete for one cache set."""
    lines = -(-size // LINE)
    return LINE * (lines if lines < 4 * LINE else lines | 1)


def weighted_sum(terms: Sequence[tuple[float, FiniteSum]], quadratic: Array | None) -> FiniteSum | None:
    """None unless the terms belong to one family and one set of groups."""
    grouped = [term for _, term in terms if term.conditional]
    first = grouped[0] if grouped else terms[0][1]
    if any(term.atoms is not first.atoms or len(term.quadratic) for _, term in terms):
        return None
    if any(term.pairs is not first.pairs or term.shares is not first.shares for term in grouped):
        return None
    return first._replace(
        complete=float(sum(weight * term.complete for weight, term in terms)),
        conditional=float(sum(weight * term.conditional for weight, term in terms)),
        quadratic=NO_MATRIX if quadratic is None else quadratic,
    )


def unpacked(kernel: Callable[[Array, Array], float], dimension: int) -> Callable[[Array], Taylor]:
    """A `taylor` from a kernel that fills an expansion. Kernels check no bounds, so this checks the shape."""
    return partial(_unpack, kernel, dimension)


def _unpack(kernel: Callable[[Array, Array], float], n: int, theta: Array) -> Taylor:
    if len(theta) != n:
        raise ValueError(f"theta must have shape {(n,)}, but has shape {np.shape(theta)}")
    expansion = np.empty((n + 1, n))
    return kernel(theta, expansion), expansion[n], expansion[:n]

"""How the kernels of this package are compiled."""

from typing import Any

import numpy as np

from emverify._core.compiled import VECTORISE, kernel
from emverify._core.vectors import SHORT

# Kernels that allocate nothing need no reference counts, which would cost as much as their arithmetic.
summing = kernel(fastmath=VECTORISE, nogil=True, _nrt=False)
# These keep the order of their sums, which `lanes.exp` relies on.
algebraic = kernel(fastmath={"contract"}, nogil=True, _nrt=False)
inlined = kernel(inline="always")


@inlined
def span(start: int, stop: int) -> Any:
    """A range of unsigned indices, which spare numba its test for negative ones."""
    return range(np.uint64(start), np.uint64(stop))


@inlined
def padded(size: int) -> int:
    """Rounded up to whole vectors."""
    return (size + SHORT - 1) // SHORT * SHORT

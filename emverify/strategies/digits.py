"""Many small integers from one drawn block of bytes, which costs one draw and shrinks to zeros."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st


class Digits:
    def __init__(self, block: bytes, imaginary: bool) -> None:
        self.left, self.imaginary = np.frombuffer(block, np.uint8).astype(int), imaginary

    def take(self, largest: int, *shape: int) -> Any:
        """The next integers, from −largest to largest, or Gaussian integers with such parts."""
        count = math.prod(shape) * (1 + self.imaginary)
        taken, self.left = self.left[:count], self.left[count:]
        values = ((taken + largest) % (2 * largest + 1) - largest).astype(float)
        return (values.view(complex) if self.imaginary else values).reshape(shape)


def digits(count: int, *, imaginary: bool = False) -> st.SearchStrategy[Digits]:
    """A supply of `count` integers."""
    size = count * (1 + imaginary)
    return st.binary(min_size=size, max_size=size).map(lambda block: Digits(block, imaginary))

"""Arrays that may be real or complex, and the windows of symbols that the taps see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify.numerics import Array
from emverify.validation import numbers, require

Signal = NDArray[Any]

LARGEST = 1e50  # products of six inputs stay finite


def signal(name: str, value: Any, shape: tuple[int | None, ...] | None = None) -> Signal:
    """As `validation.numbers`, but complex input stays complex. With no `shape`, any will do."""
    try:
        given = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    shape = given.shape if shape is None else shape
    if given.dtype.kind == "c":
        array: Signal = np.array(numbers(name, given.real, shape) + 1j * numbers(name, given.imag, shape))
    else:
        array = numbers(name, given, shape)
    require(name, array, np.abs(array) <= LARGEST, f"must not exceed {LARGEST:g} in size")
    return array


def power(values: Signal) -> Array:
    """The squared modulus."""
    return (values * values.conj()).real


def windows(symbols: Signal, preamble: Signal) -> Signal:
    """Row k holds symbol k and those before it, newest first. Leading axes of `symbols` are kept."""
    length, taps = symbols.shape[-1], len(preamble) + 1
    padded = np.empty((*symbols.shape[:-1], length + taps - 1), np.result_type(symbols, preamble))
    padded[..., : taps - 1] = preamble
    padded[..., taps - 1 :] = symbols
    rows = np.empty((*symbols.shape, taps), padded.dtype)
    for lag in range(taps):
        rows[..., lag] = padded[..., taps - 1 - lag :][..., :length]
    return rows

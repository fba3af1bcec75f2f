"""Checks of users' arguments. Each error names the argument and the cause."""

import operator
from typing import Any

import numpy as np

from emverify.numerics import Array


def reals(name: str, value: Any) -> Array:
    """Copy `value` into a float array."""
    try:
        given = np.asarray(value)
        if given.dtype.kind == "c":
            raise TypeError("it is complex")
        return np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None


def numbers(
    name: str, value: Any, shape: tuple[int | None, ...], *, nan: bool = False, infinite: bool = False
) -> Array:
    """Copy `value` into a float array of this shape. None in `shape` stands for any length but zero."""
    array = reals(name, value)
    if array.shape != shape and (
        array.ndim != len(shape)
        or not all(
            size > 0 if want is None else size == want for size, want in zip(array.shape, shape, strict=True)
        )
    ):
        wanted = str(tuple("any" if size is None else size for size in shape)).replace("'", "")
        raise ValueError(f"{name} must have shape {wanted}, but has shape {array.shape}")
    if not np.isfinite(array).all():
        require(name, array, nan | ~np.isnan(array), "must not be NaN")
        require(name, array, infinite | ~np.isinf(array), "must be finite")
    return array


def require(name: str, array: Any, valid: Any, rule: str) -> None:
    """Raise for the first entry of `array` at which `valid` is false."""
    if not np.all(valid):
        index = tuple(int(i) for i in np.argwhere(~np.asarray(valid))[0])
        entry = f"{name}{list(index)}" if index else "it"
        raise ValueError(f"{name} {rule}, but {entry} is {np.asarray(array)[index]}")


def whole(name: str, value: Any, least: int) -> int:
    """`value` as an int that is at least `least`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, but it is {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, but it is {number}")
    return number


def positive(name: str, value: Any, shape: tuple[int | None, ...] = ()) -> Array:
    """As `numbers`, with every entry above zero."""
    array = numbers(name, value, shape)
    require(name, array, array > 0, "must be positive")
    return array


def covariance_matrix(name: str, value: Any, size: int | None = None) -> Array:
    """A symmetric positive definite matrix."""
    matrix = numbers(name, value, (size, size))
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} must be square, but has shape {matrix.shape}")
    spread = np.sqrt(np.abs(matrix.diagonal()))
    require(name, matrix, np.abs(matrix - matrix.T) <= 1e-10 * np.outer(spread, spread), "must be symmetric")
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(matrix)[0]
        raise ValueError(f"{name} must be positive definite, but has the eigenvalue {least:.3g}") from None
    return (matrix + matrix.T) / 2


def settle(instance: Any, **checked: Any) -> None:
    """Set attributes of a frozen dataclass from its `__post_init__`."""
    vars(instance).update(checked)


def within(name: str, size: int, limit: int, unit: str) -> None:
    """Refuse a job past a stated limit, before any memory is spent on it."""
    if size > limit:
        raise ValueError(f"{name} has {size:,} {unit}, and the limit is {limit:,}")

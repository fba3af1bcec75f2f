"""Data for which a model has no estimate, refused by name before any step is taken."""

from collections.abc import Iterable

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._tables.columns import Column, listed
from emverify.models.kernels.mixture import Sweep, factorise, moments, pool
from emverify.models.table import TiledTable

# A column is collinear if the others leave less than this proportion of its variance unexplained.
COLLINEAR = 1e-12
INVOLVED = 1e-10  # the least proportion of that variance for which another column is named as a cause
QUARTILE = 0.25  # of a column's distances from the origin: a unit that a far cluster does not inflate
OR_FLOOR = "leave it out, or set a variance floor"


def pooled(a: Sweep, b: Sweep) -> Sweep:
    """Merges the log-likelihoods and moments of two chunks."""
    pool(a[1], a[2], a[3], b[1], b[2], b[3])
    return a[0] + b[0], a[1], a[2], a[3]


def summary(table: TiledTable, *, full: bool) -> tuple[Array, Array]:
    """The columns' mean, and their covariance matrix or a row of their variances."""
    centre = table.rows([0 if table.weights[0] else np.argmax(table.weights)]).copy()
    rows = table.width if full else 1
    _, _, shift, scatter = table.sweep(lambda t: (0.0, *moments(t, t[:, -1:].copy(), centre, rows)), pooled)
    return (centre + shift)[0], scatter[0]


def check_distinct(table: TiledTable, needed: int, argument: str) -> None:
    head = slice(2 * needed)
    seen = set(map(tuple, table.rows(head)[table.weights[head] > 0].tolist()))
    if len(seen) >= needed:
        return
    for rows, _ in table.blocks():
        seen.update(map(tuple, np.unique(rows, axis=0)[:needed].tolist()))
        if len(seen) >= needed:
            return
    check_enough(len(seen), needed, argument, table.columns)


def check_enough(distinct: int, needed: int, argument: str, columns: list[Column]) -> None:
    if distinct < needed:
        rows = "1 distinct row" if distinct == 1 else f"{distinct} distinct rows"
        cause = f"is {needed}, but the data have only {rows} in {listed(columns)}"
        raise InputError(cause, argument, suggestions=[{argument: distinct}])


def check_varying(columns: list[Column], mean: Array, variances: Array, advice: str) -> None:
    factors = factorise(mean[None], np.ascontiguousarray(variances)[None, None])[0, 0]
    for column, factor, value in zip(columns, factors.tolist(), mean.tolist(), strict=True):
        if np.isnan(factor):
            raise InputError(f"{column.label} is constant, at {value:g}: {advice}", column=column.name)


def check_independent(
    columns: list[Column], covariance: Array, blocks: Iterable[Array], advice: str, *, affine: bool = True
) -> None:
    """Refuse collinear columns. `blocks` of rows are read only if the covariance leaves a doubt."""
    if not dependence(covariance):
        return
    # A far cluster or outlier also flattens the covariance. Rows scaled to one length have the same rank
    # and no such effect.
    products = np.zeros_like(covariance)
    origin = units = None
    for rows in blocks:
        if origin is None:
            central = rows[np.abs(rows - np.median(rows, axis=0)).sum(axis=1).argmin()]
            origin = central if affine else np.zeros_like(central)
            units = np.array(
                [np.quantile(c[c > 0], QUARTILE) if c.any() else 1 for c in np.abs(rows - origin).T]
            )
        directions = (rows - origin) / units
        directions /= np.maximum(np.abs(directions).max(axis=1, keepdims=True), 1)
        products += directions.T @ directions
    if found := [columns[j] for j in dependence(products)]:
        relation = f"collinear with {listed(found[:-1])}" if found[:-1] else "constant"
        raise InputError(f"{found[-1].label} is {relation}: {advice}", column=found[-1].name)


def dependence(products: Array) -> list[int]:
    """The first column that earlier ones explain, after those that do so. Empty if there is none."""
    squares = products.diagonal()
    pivots = factorise(np.zeros((1, len(products))), np.ascontiguousarray(products)[None])[0].diagonal()
    independent = squares * pivots * pivots < 1 / COLLINEAR
    if independent.all():
        return []
    last = int(np.argmin(independent))
    parts = np.linalg.solve(products[:last, :last], products[:last, last]) ** 2 * squares[:last]
    return [*np.flatnonzero(parts > INVOLVED * squares[last]).tolist(), last]

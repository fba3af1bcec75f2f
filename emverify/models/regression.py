"""What the censored regressions share: the response, which rows are censored, and the design."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._core.validation import check_bool
from emverify._solver.loop import Status
from emverify._tables.columns import Column, check_lengths, columns_of, one_column
from emverify.models import degenerate
from emverify.models.base import BaseModel, Params
from emverify.models.coordinates import Block, Vectors
from emverify.models.kernels.censored import DESIGN
from emverify.models.kernels.steps import whitened_change
from emverify.models.separation import Separation
from emverify.models.table import TiledTable

JITTER = 1 / 3  # the typical change that a start's random part makes to the linear predictor

Sides = NDArray[np.int8]


def censored_rows(response: Column, event: Any) -> Sides:
    """1 where `event` is 0, and otherwise 0."""
    if event is None:
        return np.zeros(len(response.values), np.int8)
    column = one_column("event", event)
    check_lengths([response, column])
    column.require((column.values == 0) | (column.values == 1), "must be 1 (observed) or 0 (censored)")
    return (column.values == 0).view(np.int8)


class Regression(BaseModel):
    """With an intercept, steps are taken along the centred design, so a far origin costs no accuracy."""

    is_unimodal = True
    limits = -math.inf, math.inf
    """The response is censored where it reaches one of these."""

    def __init__(self, response: Column, sides: Sides, x: Any, intercept: bool, sample_weight: Any) -> None:
        intercept = check_bool("intercept", intercept)
        covariates = [] if x is None else columns_of("x", x)
        check_lengths([response, *covariates])
        design = covariates
        if intercept:
            design = [Column("intercept", "the intercept", np.broadcast_to(1.0, len(sides))), *covariates]
        if not design:
            raise InputError("must be true if there are no covariates", "intercept")
        columns = [response, Column("side", "side", sides), *design]
        self._table = table = TiledTable(columns, sample_weight)
        table.check_finite()
        self.rows = table.data
        if not np.any(table.weights, where=sides == 0):
            cause = f"{response.label} has no observed value: every row is censored"
            raise InputError(cause, column=response.name)
        self.count = table.count
        self.columns = [column.name for column in design]
        self.intercept = intercept
        self._mean, self._covariance = degenerate.summary(table, full=True)
        mean, covariance = self._mean[DESIGN:], self._covariance[DESIGN:, DESIGN:]
        self._no_step = np.zeros(len(design))
        self._centres = np.zeros(len(design))
        if intercept:
            self._centres[1:] = mean[1:]
        self._gram = covariance + (offset := mean - self._centres)[:, None] * offset
        """The mean product of the centred design's columns."""
        if covariates:
            self._check_design(covariates, intercept)
        self._uncentre = np.eye(len(design))
        """Turns a step along the centred design into a change of the coefficients."""
        self._uncentre[0] -= self._centres
        # Rows that measure a change of the coefficients by the root mean square of the change in the fit.
        root = np.linalg.cholesky(self._gram).T
        self._root = root + root[:, :1] * self._centres
        self._whiten = np.linalg.inv(root)
        self._solver = self._whiten.dot(self._whiten.T) / self.count
        """Turns sums of products with the centred design into the least-squares step."""

    def _check_design(self, covariates: list[Column], intercept: bool) -> None:
        first = DESIGN + intercept
        if intercept:
            advice = "leave it out, since there is an intercept"
            degenerate.check_varying(
                covariates, self._mean[first:], self._covariance.diagonal()[first:], advice
            )
        blocks = (rows[:, first:] for rows, _ in self._table.blocks())
        products = self._gram[1:, 1:] if intercept else self._gram
        degenerate.check_independent(covariates, products, blocks, "leave it out", affine=intercept)

    def recession(self, params: Params) -> Params | None:
        if self.certain_failure() != "unbounded":
            return None
        assert self._separation.direction is not None
        still = {name: np.zeros(shape) for name, shape in self.shapes.items()}
        return still | {"coefficients": self._uncentre @ self._separation.direction}

    def certain_failure(self) -> Status | None:
        if "coefficients" in self.fixed or self._separation.direction is None:
            return None
        return "unbounded"

    @cached_property
    def _separation(self) -> Separation:
        centre = self._mean[0] if self.intercept else 0.0
        return Separation(
            self._table, np.append(self._centres, centre), self._whiten, self.limits, self._informative
        )

    def _informative(self, rows: Array) -> NDArray[np.bool_]:
        """Which of the table's rows have a likelihood that depends on the parameters."""
        return np.ones(len(rows), bool)

    def _coefficients(self, params: Params) -> Array:
        if params["coefficients"].shape != self._centres.shape:
            raise self._shape_error(params)
        return params["coefficients"]

    def _gradient(self, centred: Array) -> Array:
        return centred + self._centres * centred[0]

    def _coefficient_block(self, params: Params, root: Array) -> Block:
        """`root` is the upper triangular factor of one row's covariance, along the centred design."""
        return Vectors(params["coefficients"][None], (self._uncentre @ root)[None], np.array([self.count]))

    def distance(self, old: Params, new: Params) -> float:
        return whitened_change(self._root, old["coefficients"], new["coefficients"], 0.0, 1.0)

    def _jitter(self, rng: np.random.Generator) -> Array:
        """A random step that moves the fit by about `JITTER`."""
        p = len(self._centres)
        return self._whiten.dot(rng.normal(0, JITTER / math.sqrt(p), p))

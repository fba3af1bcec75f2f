"""The methods with which a fit, fresh or saved, is used on rows."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._tables.reading import TableLike, as_table
from emverify.fitting.new_rows import NewRows
from emverify.fitting.specification import Specification

ColumnOrValues = str | int | ArrayLike
Codes = str | float | Iterable[str | float]


class Predicting:
    params: dict[str, Array]
    specification: Specification | None

    def predict(
        self, x: TableLike, *, missing: Codes | None = None, sequence: ColumnOrValues | None = None
    ) -> NDArray[Any]:
        """Each row's most probable component, an HMM's Viterbi path, or a regression's mean response.

        Parameters
        ----------
        x : data frame, mapping of columns, array or path
            Any number of rows. Columns and answers are matched to the fit's by name, and other columns
            are ignored. An array has the fit's `columns`, in order. Missing values are integrated out.
            One row may also be a dict of its values, or a row of a data frame.
        missing : list, optional
            Codes for a missing value, as in `fit`, besides those that the fit had.
        sequence : str or array_like, optional
            For an HMM: a column, or its values, that says which sequence each row belongs to. By default it
            is the column that the fit used, and without that the rows are one sequence.

        Returns
        -------
        ndarray of shape (rows,)
            Components and states count from 0. A regression's mean is that of the uncensored response.

        Raises
        ------
        ValueError
            For an absent column, an answer that the fit has not seen, or a row of probability zero.
        """
        return self._new_rows(x, missing=missing, sequence=sequence).predictions()

    def predict_proba(
        self, x: TableLike, *, missing: Codes | None = None, sequence: ColumnOrValues | None = None
    ) -> Array:
        """Each row's posterior probability of each component, or of each state given its whole sequence.

        Parameters
        ----------
        x, missing, sequence
            As in `predict`.

        Returns
        -------
        ndarray of shape (rows, components)
        """
        return self._new_rows(x, missing=missing, sequence=sequence).probabilities()

    def score_samples(
        self,
        x: TableLike,
        *,
        missing: Codes | None = None,
        sequence: ColumnOrValues | None = None,
        response: ColumnOrValues | None = None,
        event: ColumnOrValues | None = None,
        censored: ColumnOrValues | None = None,
        side: Literal["left", "right"] | None = None,
        left_at: float | None = None,
        right_at: float | None = None,
    ) -> Array:
        """Each row's log-likelihood: in an HMM, given the earlier rows of its sequence.

        Parameters
        ----------
        x, missing, sequence
            As in `predict`.
        response, event, censored, side, left_at, right_at : optional
            For a regression, as in `fit`. By default they are those of the fit.

        Returns
        -------
        ndarray of shape (rows,)
            Over the fitted rows, times their weights, it adds up to `loglik`.
        """
        status = {
            "event": event,
            "censored": censored,
            "side": side,
            "left_at": left_at,
            "right_at": right_at,
        }
        return self._new_rows(x, missing=missing, sequence=sequence, response=response, **status).logliks()

    def impute(
        self,
        x: TableLike,
        *,
        missing: Codes | None = None,
        sequence: ColumnOrValues | None = None,
        response: ColumnOrValues | None = None,
        event: ColumnOrValues | None = None,
        censored: ColumnOrValues | None = None,
        side: Literal["left", "right"] | None = None,
        left_at: float | None = None,
        right_at: float | None = None,
    ) -> Any:
        """Replace each missing value by its conditional mean, or a missing answer by the most probable one.

        Parameters
        ----------
        x, missing, sequence, response, event, censored, side, left_at, right_at
            As in `score_samples`.

        Returns
        -------
        ndarray of shape (rows, columns), or data frame
            The fit's `columns`, in order. For a data frame of pandas, it is a copy of the whole frame. For a
            regression, it is the response alone, with each censored value replaced by its conditional mean.
        """
        status = {
            "event": event,
            "censored": censored,
            "side": side,
            "left_at": left_at,
            "right_at": right_at,
        }
        rows = self._new_rows(x, missing=missing, sequence=sequence, response=response, **status)
        filled = rows.imputed()
        if rows.specification.role == "covariates":
            return filled[0]
        return _filled_frame(x, rows, filled) if hasattr(x, "isetitem") else np.column_stack(filled)

    @property
    def columns(self) -> list[Any]:
        """The columns of the data that were fitted or regressed on."""
        return [] if self.specification is None else list(self.specification.columns)

    def _new_rows(self, x: TableLike, **options: Any) -> NewRows:
        if self.specification is None:
            raise InputError("only the models of emverify.models can be used on new rows")
        return NewRows(self.specification, self.params, as_table("x", self._as_rows(x)), options)

    def _as_rows(self, x: Any) -> Any:
        """One row, given as a dict of values or as a row of a data frame, becomes a table."""
        names = self.columns
        is_named = hasattr(x, "items") and names and all(isinstance(n, str) and n in x for n in names)
        if is_named and np.ndim(x[names[0]]) == 0:
            return {name: [value] for name, value in x.items()}
        return x


def _filled_frame(frame: Any, rows: NewRows, filled: list[NDArray[Any]]) -> Any:
    """Columns without a gap keep their type."""
    copy, names = frame.copy(), list(rows.table.columns)
    for name, values in zip(rows.columns, filled, strict=True):
        if rows.table.columns[name].gaps:
            copy.isetitem(names.index(name), values)
    return copy

"""A library's estimator as one of emverify's models, under the library's names and with its regulariser."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify.adapters.fitted import Fitted
from emverify.models import GaussianHMM, GaussianMixture, PoissonHMM
from emverify.models.base import BaseModel, Params
from emverify.models.coordinates import Block
from emverify.models.covariances import stacked
from emverify.models.smoothing import Window

OUR_NAMES = {"startprob": "initial", "transmat": "transitions", "covars": "covariances", "lambdas": "rates"}


def log_prior(covariances: Array, scale: Array) -> float:
    """−tr(Σ⁻¹Ψ)/2 over the components, both as `stacked` shapes them. Its M step adds Ψ to the scatter."""
    if covariances.shape[1] == 1:
        return -float((scale / covariances).sum()) / 2
    return -float(np.linalg.solve(covariances, scale).trace(axis1=1, axis2=2).sum()) / 2


def native_model(fitted: Fitted) -> BaseModel | None:
    """The model with the estimator's likelihood, or None if there is none or it refuses the data."""
    data, params = fitted.box.data, fitted.params
    fixed = [OUR_NAMES.get(name, name) for name in fitted.fixed]
    size, form = (
        len(params.get("startprob", params.get("weights", ()))),
        data["options"].get("covariance_type"),
    )
    try:
        match data.get("model"):
            case None:
                return GaussianMixture(data["x"], size, form)
            case "GaussianHMM":
                return GaussianHMM(data["x"], size, form, lengths=data["lengths"], fixed=fixed)
            case "PoissonHMM":
                return PoissonHMM(data["x"], size, lengths=data["lengths"], fixed=fixed)
    except InputError:  # such as collinear columns, which only the regulariser lets the library fit
        pass
    return None


class Native(BaseModel):
    """`model` with the blocks of `fitted`, and with `log_prior` at this `scale` added to its likelihood.

    The prior is counted from its value at the fit, so the objective there is the log-likelihood.
    """

    def __init__(self, model: BaseModel, fitted: Fitted, scale: Array | None) -> None:
        self.model = model
        self.scale = scale
        self.form = fitted.box.data["options"].get("covariance_type")
        self.names = {name: OUR_NAMES.get(name, name) for name in fitted.params}
        blocks = {name: (model.kinds[ours], fitted.params[name].shape) for name, ours in self.names.items()}
        self._declare(blocks, fitted.fixed)
        self.count = model.count
        self.columns = model.columns
        self.rows = model.rows
        self.has_louis = model.has_louis
        self.rate_blocks = tuple(name for name, ours in self.names.items() if ours in model.rate_blocks)
        self._prior_at_fit = self._log_prior(self._ours(fitted.params))

    def expect(self, params: Params) -> tuple[float, Any]:
        ours = self._ours(params)
        loglik, statistics = self.model.expect(ours)
        if self.scale is None or not np.isfinite(loglik):
            return loglik, statistics
        mass, _, scatter = statistics.moments if isinstance(statistics, Window) else statistics
        scatter += self.scale / np.where(mass > 0, mass, np.inf)[:, None, None]
        return loglik + self._log_prior(ours) - self._prior_at_fit, statistics

    def maximise(self, params: Params, statistics: Any) -> Params:
        return self._theirs(self.model.maximise(self._ours(params), statistics))

    def score(self, params: Params, statistics: Any) -> Params:
        return self._theirs(self.model.score(self._ours(params), statistics))

    def distance(self, old: Params, new: Params) -> float:
        return self.model.distance(self._ours(old), self._ours(new))

    def collapse(self, params: Params) -> str | None:
        return self.model.collapse(self._ours(params))

    def coordinates(self, params: Params, statistics: Any) -> dict[str, Block] | None:
        blocks = self.model.coordinates(self._ours(params), statistics)
        return blocks and {name: blocks[ours] for name, ours in self.names.items()}

    def missing_information(self, params: Params, blocks: Mapping[str, Block]) -> Array:
        renamed = {self.names[name]: block for name, block in blocks.items()}
        return self.model.missing_information(self._ours(params), renamed)

    def _axis_titles(self, name: str) -> list[list[Any]]:
        return []  # the libraries number their columns

    def _random_start(self, rng: np.random.Generator) -> Params:
        return self._theirs(self.model.random_start(rng))

    def _log_prior(self, ours: Params) -> float:
        if self.scale is None:
            return 0.0
        return log_prior(stacked(ours["covariances"], self.form, *ours["means"].shape), self.scale)

    def _ours(self, params: Params) -> Params:
        return {ours: params[name].reshape(self.model.shapes[ours]) for name, ours in self.names.items()}

    def _theirs(self, params: Params) -> Params:
        return {name: params[ours].reshape(self.shapes[name]) for name, ours in self.names.items()}

"""A fitted estimator of scikit-learn or hmmlearn as a black box, with the point at which its fit stopped."""

import copy
import inspect
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._core.validation import check_array, require
from emverify._solver.methods.blackbox import BlackBox

CLASSES = {
    ("sklearn", "GaussianMixture"),
    *(("hmmlearn", name) for name in ("GaussianHMM", "GMMHMM", "PoissonHMM", "CategoricalHMM")),
}
MAX_COUNT = 2**53  # the whole numbers that a double holds
_KINDS = {"means": "real", "lambdas": "positive"}


class Fitted(NamedTuple):
    """A fitted estimator in emverify's terms.

    `box` is its step and its log-likelihood, which is summed over the rows and includes hmmlearn's priors.
    `params` is where the fit stopped, and `fixed` names the blocks that it was told not to update.
    """

    box: BlackBox
    params: dict[str, Any]
    fixed: tuple[str, ...]


def kinds_of(names: Iterable[str], covariance: str = "") -> dict[str, str]:
    """The kinds of the blocks, by the names that the libraries of mixtures and chains give them."""
    variances = "spd" if covariance in ("full", "tied") else "positive"
    return {name: variances if name.startswith("covar") else _KINDS.get(name, "simplex") for name in names}


def library_class(estimator: Any) -> type:
    """The class of scikit-learn or hmmlearn that `estimator` belongs to, perhaps through a subclass."""
    for cls in type(estimator).__mro__:
        if (cls.__module__.partition(".")[0], cls.__name__) in CLASSES:
            return cls
    raise InputError(
        "must be scikit-learn's GaussianMixture, or hmmlearn's GaussianHMM, GMMHMM, "
        f"PoissonHMM or CategoricalHMM, not {type(estimator).__module__}.{type(estimator).__name__}",
        "estimator",
    )


def from_fitted(estimator: Any, x: Any, lengths: Any = None) -> Fitted:
    """A fitted estimator as a `Fitted` black box, for `solve` or `check`. The estimator is left unchanged.

    Parameters
    ----------
    estimator : object
        scikit-learn's GaussianMixture, or hmmlearn's GaussianHMM, GMMHMM, PoissonHMM or CategoricalHMM.
        A subclass takes its own step.
    x : array_like
        The rows that it was fitted on.
    lengths : array_like of int, optional
        Those of hmmlearn's sequences.

    Returns
    -------
    Fitted
    """
    base = library_class(estimator)
    is_mixture = base.__name__ == "GaussianMixture"
    if not hasattr(estimator, "weights_" if is_mixture else "startprob_"):
        raise InputError("has not been fitted", "estimator")
    if is_mixture and lengths is not None:
        raise InputError("is for sequences, and a GaussianMixture has none", "lengths")
    data: dict[str, Any] = {"x": check_array("x", x, (None, None))}
    if type(estimator) is not base:
        data["template"] = copy.deepcopy(estimator)
    try:
        return _mixture(estimator, data) if is_mixture else _chain(estimator, base, data, lengths)
    except AttributeError as error:
        raise InputError(f"lacks some of the parameters that a fit sets: {error}", "estimator") from None


def _mixture(estimator: Any, data: dict[str, Any]) -> Fitted:
    from emverify.adapters import sklearn_mixture as code

    params = {name: block.astype(float) for name, block in code.parameters(estimator).items()}
    _check_columns(data["x"], params["means"].shape[1])
    data["options"] = {"covariance_type": estimator.covariance_type, "reg_covar": float(estimator.reg_covar)}
    kinds = kinds_of(params, estimator.covariance_type)
    return Fitted(BlackBox(code.step, code.loglik, data, kinds), params, ())


def _chain(estimator: Any, base: type, data: dict[str, Any], lengths: Any) -> Fitted:
    from emverify.adapters import hmmlearn_hmm as code

    x = data["x"]
    params = code.parameters(estimator, base.__name__)
    _check_columns(x, params.get("means", params.get("lambdas", np.zeros(1))).shape[-1])
    lengths = check_array("lengths", [len(x)] if lengths is None else lengths, (None,))
    require("lengths", lengths, (lengths >= 1) & (lengths % 1 == 0), "must be positive whole numbers")
    if lengths.sum() != len(x):
        raise InputError(f"must sum to the {len(x)} rows of x, but they sum to {lengths.sum():g}", "lengths")
    if "means" not in params:
        end = params["emissionprob"].shape[1] if "emissionprob" in params else MAX_COUNT
        require("x", x, (x >= 0) & (x < end) & (x % 1 == 0), f"must hold whole numbers from 0 to {end - 1}")
        x = x.astype(int)
    options = {name: getattr(estimator, name) for name in inspect.signature(base).parameters}
    data |= {"x": x, "lengths": lengths.astype(int), "model": base.__name__, "options": options}
    letters = code.LETTERS[base.__name__]
    fixed = tuple(name for letter, name in letters.items() if letter not in estimator.params)
    kinds = kinds_of(params, options.get("covariance_type", ""))
    return Fitted(BlackBox(code.step, code.loglik, data, kinds), params, fixed)


def _check_columns(rows: Array, columns: int) -> None:
    if rows.shape[1] != columns:
        raise InputError(f"has {rows.shape[1]} columns, but the estimator was fitted on {columns}", "x")

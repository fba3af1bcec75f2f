"""What fitted parameters say of each row. The rows may be new, and as few as one.

`x` is a float array (rows, columns) in the order of the fit, with NaN for a missing value, which is
integrated out. Log-densities have a row for each row of `x` and a column for each component or state.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import Array, Indices
from emverify._core.vectors import WIDTH
from emverify._tables.columns import Column
from emverify.models.answers import ranks
from emverify.models.base import Params
from emverify.models.covariances import stacked
from emverify.models.hidden_markov import sequence_starts
from emverify.models.kernels import chain_logs
from emverify.models.kernels.mixture import LOG_ROOT_2PI, factorise, normal_densities, poisson_densities
from emverify.models.poissons import saturated_logliks
from emverify.models.table import TiledTable


def gaussian_log_densities(params: Params, covariance: str, x: Array) -> Array:
    """Under the blocks `means` and `covariances`, whose form is `covariance`."""
    means = params["means"]
    covariances = stacked(params["covariances"], covariance, *means.shape)
    found = np.zeros((len(x), len(means)))
    for rows, seen in _patterns(x):
        marginal = covariances[:, :, seen]
        if marginal.shape[1] > 1:
            marginal = marginal[:, seen]
        centres = np.ascontiguousarray(means[:, seen])
        factors = factorise(centres, np.ascontiguousarray(marginal))
        found[rows] = _by_rows(x[rows][:, seen], normal_densities, centres, factors)
    return found


def poisson_log_densities(params: Params, x: Array) -> Array:
    """Under the block `rates`."""
    rates = params["rates"].reshape(-1, x.shape[1])
    found = np.zeros((len(x), len(rates)))
    for rows, seen in _patterns(x):
        counts = x[rows][:, seen]
        relative = _by_rows(counts, poisson_densities, np.ascontiguousarray(rates[:, seen]))
        found[rows] = relative + saturated_logliks(counts).sum(axis=1, keepdims=True)
    return found


def answer_log_densities(items: Sequence[Array], codes: NDArray[np.integer[Any]]) -> Array:
    """`codes` has each answer's column in its item's block, or -1 for no answer."""
    found = np.zeros((len(codes), len(items[0])))
    for probabilities, answers in zip(items, codes.T, strict=True):
        with np.errstate(divide="ignore"):
            found += np.vstack([np.log(probabilities.T), np.zeros(len(probabilities))])[answers]
    return found


def memberships(weights: Array, log_densities: Array) -> tuple[Array, Array]:
    """Each row's log-likelihood, and its posterior probabilities: NaN if the row is impossible."""
    from scipy.special import logsumexp

    with np.errstate(divide="ignore", invalid="ignore"):
        joint = log_densities + np.log(weights)
        logliks = logsumexp(joint, axis=1)
        return logliks, np.exp(joint - logliks[:, None])


def smoothed_states(
    initial: Array, transitions: Array, log_densities: Array, lengths: Any = None
) -> tuple[Array, Array]:
    """Each row's log-likelihood given the earlier rows, and its state's distribution given all the rows.

    An impossible row has the log-likelihood -inf, and makes its sequence's distributions NaN.
    """
    n, k = log_densities.shape
    starts = sequence_starts(lengths, n)
    tiles = np.zeros((-(-n // WIDTH) * WIDTH, k))
    tiles[:n] = log_densities
    tiles = np.ascontiguousarray(tiles.reshape(-1, WIDTH, k).mT)
    with np.errstate(divide="ignore"):
        logliks = chain_logs.filter_logs(tiles, starts, initial, np.log(transitions))[0]
    chain_logs.smooth_logs(tiles, starts, initial, transitions, 0, n)
    smoothed = tiles.mT.reshape(-1, k)[:n]
    with np.errstate(invalid="ignore"):
        return logliks, smoothed / smoothed.sum(axis=1, keepdims=True)


def viterbi(initial: Array, transitions: Array, log_densities: Array, lengths: Any = None) -> Indices:
    """The most probable sequence of states."""
    starts = sequence_starts(lengths, len(log_densities))
    trellis = np.empty(log_densities.shape, np.int16)
    with np.errstate(divide="ignore"):
        logs = np.log(initial), np.log(transitions)
    chain_logs.best_path(np.ascontiguousarray(log_densities), starts, *logs, trellis)
    return trellis[:, 0].astype(np.intp)


def conditional_means(mean: Array, covariance: Array, x: Array) -> Array:
    """`x`, with each NaN replaced by its expectation given the rest of its row."""
    filled = np.where(np.isnan(x), mean, x)
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / deviations / deviations[:, None]
    for rows, seen in _patterns(x):
        if not seen.all():
            slopes = np.linalg.solve(correlation[np.ix_(seen, seen)], correlation[np.ix_(seen, ~seen)])
            standardised = ((x[rows] - mean) / deviations)[:, seen]
            filled[np.ix_(rows, ~seen)] += standardised @ slopes * deviations[~seen]
    return filled


def censored_normal_rows(linear: Array, sigma: float, y: Array, sides: NDArray[Any]) -> tuple[Array, Array]:
    """Each row's log-likelihood and expected response. `sides` is 1 or -1 if that is above or below y."""
    from scipy.special import erfcx, log_ndtr

    z = (y - linear) / sigma
    hazard = math.sqrt(2 / math.pi) / erfcx(sides * z / math.sqrt(2))
    logliks = np.where(sides == 0, -z * z / 2 - LOG_ROOT_2PI - math.log(sigma), log_ndtr(-(sides * z)))
    return logliks, np.where(sides == 0, y, linear + sides * sigma * hazard)


def censored_exponential_rows(linear: Array, y: Array, sides: NDArray[Any]) -> tuple[Array, Array]:
    """As `censored_normal_rows`. `linear` is the logarithm of the mean."""
    means = np.exp(linear)
    return -y / means - np.where(sides == 0, linear, 0), np.where(sides == 0, y, y + means)


def _patterns(x: Array) -> Iterator[tuple[Indices, NDArray[np.bool_]]]:
    """The rows that share each pattern of missing values, and the columns that they have, if any."""
    observed = ~np.isnan(x)
    patterns, _ = ranks(observed.view(np.uint8), [2] * x.shape[1])
    for rows in np.split(np.argsort(patterns, kind="stable"), np.cumsum(np.bincount(patterns))[:-1]):
        if observed[rows[0]].any():
            yield rows, observed[rows[0]]


def _by_rows(x: Array, densities: Any, *blocks: Array) -> Array:
    """A kernel's log-densities, taken out of their tiles."""
    k = len(blocks[0])
    table = TiledTable([Column(j, "", values) for j, values in enumerate(x.T)], scratch=k)
    chunks = [densities(table.tiles(*span), np.ones(k), *blocks) for span in table.spans]
    return np.concatenate(chunks).mT.reshape(-1, k)[: len(x)]

"""Leaving a saddle. Derivatives only propose a way out: the proof is a point with a higher likelihood."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from emverify.diagnosis.derivatives import Derivatives
from emverify.loop import Run
from emverify.numerics import Array

NEUTRAL = 1e-3  # an eigenvalue of the Jacobian within this of 1 is not known to attract or to repel
KICKS = (1.0, 0.1, 4.0)  # in standard errors
MIXTURES = 2
STEPS = 30


def escape(derivatives: Derivatives, values: Any, vectors: Any) -> Run | None:
    """A run that gets higher after a kick along eigenvectors of the Jacobian that do not attract."""
    for direction in _directions(values, vectors):
        u = direction / np.linalg.norm(direction) * derivatives.scales / derivatives.span
        longest = 1 / np.abs(u[~derivatives.real]).max(initial=1e-9)  # no variance changes more than e-fold
        for kick in dict.fromkeys(min(kick, longest) for kick in KICKS):
            runs = (derivatives.subject.climb(derivatives.chart.point(s * kick * u), STEPS) for s in (1, -1))
            if found := [run for run in runs if run]:
                return max(found, key=lambda run: (run.status != "collapsed", run.loglik))
    return None


def _directions(values: Any, vectors: Any) -> Iterator[Array]:
    loose = (vectors.real + vectors.imag)[values.real > 1 - NEUTRAL]
    yield from loose[:1]
    # Where components coincide, the way up appears only at third order, and in no particular eigenvector.
    if len(loose) > 1:
        yield from np.random.default_rng(0).normal(size=(MIXTURES, len(loose))) @ loose

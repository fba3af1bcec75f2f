"""One implementation of EM in the catalogue, with what its author would declare."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from emverify.laws import check


@dataclass(frozen=True)
class Entry:
    family: str
    name: str
    step: Any
    loglik: Any
    make: Any
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.family}: {self.name}"

    def check(self, seed=0, **options):
        return check(self.step, self.loglik, self.make, seed=seed, save=False, **(self.options | options))


def variants(family, step, loglik, make, **common):
    """A maker of entries. `step` and `loglik` take the entry's name as `way`, and act on those they know."""

    def entry(name, make=make, **options):
        return Entry(family, name, partial(step, way=name), partial(loglik, way=name), make, common | options)

    return entry


def logsumexp(joint):
    return np.logaddexp.reduce(joint, axis=-1)


def posterior(joint):
    return np.exp(joint - logsumexp(joint)[..., None])


def shares(rng, *shape):
    return rng.dirichlet(np.full(shape[-1], 5.0), shape[:-1] or None)

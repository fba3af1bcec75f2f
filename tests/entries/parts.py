"""Families, maps, constraints and smooth functions."""

import numpy as np

from tests.entries.entry import Entry


def evaluates(family):
    assert np.isfinite(family.mean(np.zeros(family.dimension))).all()


ENTRIES = [
    Entry(
        "families.Finite",
        lambda: {"statistics": [[0, 0], [1, 0], [0, 1], [1, 1]], "weights": [1, 2, 3, 4]},
        evaluates,
        large=lambda: {"statistics": np.random.default_rng(0).normal(size=(100_000, 20))},
        beyond={"entries": lambda: {"statistics": np.broadcast_to(0.0, (10**8, 2))}},
    ),
]

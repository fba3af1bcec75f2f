"""Real data, which meet the same claims as generated problems do."""

from functools import partial

from emverify import instances

REAL = (
    instances.linkage,
    instances.abo,
    instances.moths,
    partial(instances.murray, 0),
    partial(instances.murray, 0.1),
)

"""emverify's own models as black boxes, on hostile inputs where there is a strategy for them."""

import numpy as np

from emverify import models
from emverify.strategies import inputs, samples
from tests.laws.catalogue.entry import Entry


def entry(name, build, make):
    last = {}

    def model(params, data):
        if last.get("data") is not data:
            last.update(data=data, model=build(params, data))
        return last["model"]

    def step(params, data):
        return model(params, data).maximise(params, model(params, data).expect(params)[1])

    return Entry("emverify", name, step, lambda p, data: model(p, data).expect(p)[0], make, {"claim": "em"})


def with_own_start(name, build, draw):
    def make(rng):
        data = draw(rng)
        return build(data).random_start(rng), data

    return entry(name, lambda params, data: build(data), make)


def lifetimes(rng):
    x = rng.normal(size=(60, 1))
    y = rng.exponential(np.exp(0.5 * x[:, 0]))
    return np.minimum(y, 1.5), x, y < 1.5


SOUND = [
    *(
        entry(
            f"GaussianMixture, {form}",
            lambda p, x, form=form: models.GaussianMixture(x, len(p["weights"]), form),
            inputs.mixture_inputs(covariance=form),
        )
        for form in samples.FORMS
    ),
    entry("PoissonMixture", lambda p, x: models.PoissonMixture(x, len(p["weights"])), inputs.count_inputs()),
    entry("MissingNormal", lambda p, x: models.MissingNormal(x), inputs.missing_inputs()),
    entry(
        "GaussianHMM", lambda p, x: models.GaussianHMM(x, len(p["initial"]), "diag"), inputs.sequence_inputs()
    ),
    with_own_start(
        "PoissonHMM",
        lambda x: models.PoissonHMM(x, 2),
        lambda rng: samples.counts(rng, samples.chain(rng, 100, 2)[1], 2)[1],
    ),
    with_own_start(
        "LatentClass",
        lambda x: models.LatentClass(x, 2),
        lambda rng: samples.answers(rng, rng.integers(0, 2, 100), 2, items=4, levels=3)[1],
    ),
    with_own_start("CensoredNormal", lambda d: models.CensoredNormal(d[0], d[1], event=d[2]), lifetimes),
    with_own_start(
        "CensoredExponential", lambda d: models.CensoredExponential(d[0], d[1], event=d[2]), lifetimes
    ),
]

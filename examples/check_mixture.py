"""A mixture of two normals with a familiar slip, for `emverify check examples/check_mixture.py`.

The log-likelihood rises at nearly every step, and the estimate is wrong. Set LOST to 0 to mend it.
"""

import numpy as np

LOST = 1  # the degree of freedom that a sample variance gives up, and that EM must not

kinds = {"weights": "simplex", "means": "real", "variances": "positive"}


def log_joint(params, x):
    squares = (x[:, None] - params["means"]) ** 2 / params["variances"]
    return np.log(params["weights"]) - (np.log(2 * np.pi * params["variances"]) + squares) / 2


def loglik(params, x):
    return np.logaddexp.reduce(log_joint(params, x), axis=1).sum()


def step(params, x):
    joint = log_joint(params, x)
    posterior = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
    counts = posterior.sum(axis=0)
    means = x @ posterior / counts
    scatter = (posterior * (x[:, None] - means) ** 2).sum(axis=0)
    return {"weights": counts / len(x), "means": means, "variances": scatter / (counts - LOST)}


def make(rng):
    x = rng.normal(3.0 * rng.integers(0, 2, 100))
    return {"weights": np.full(2, 0.5), "means": rng.normal([0, 3]), "variances": np.ones(2)}, x


if __name__ == "__main__":
    import emverify

    print(emverify.check(step, loglik, make, kinds))

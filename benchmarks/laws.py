"""The check of users' code, on models so cheap that the time is the check's own."""

import inspect

import numpy as np


def blurred(image):
    return 0.7 * image + 0.15 * (np.roll(image, 1) + np.roll(image, -1))


def step(image, counts):
    return image * blurred(counts / blurred(image))


def slipped(image, counts):
    return 1.01 * step(image, counts)


def loglik(image, counts):
    return (counts * np.log(blurred(image)) - blurred(image)).sum()


def image_case(pixels):
    rng = np.random.default_rng(0)
    return np.full(pixels, 80.0), rng.poisson(blurred(rng.gamma(8, 10, pixels)))


def unit(vector):
    return vector / np.linalg.norm(vector)


class CheckOnASphere:
    """The leading axis of some rows, by power iteration."""

    params = ["declared", "inferred"]
    param_names = ["constraint"]

    def setup(self, constraint):
        from emverify import laws

        if "project" not in inspect.signature(laws.check).parameters:
            raise NotImplementedError
        x = np.random.default_rng(0).normal(size=(40, 8)) * np.arange(1, 9) / 4
        self.check = lambda: laws.check(
            lambda axis, x: unit(x @ axis @ x),
            lambda axis, x: ((x @ axis) ** 2).sum() / 2,
            (unit(np.ones(8)), x),
            project=unit if constraint == "declared" else None,
            save=False,
        )
        self.check()

    def time_one_case(self, constraint):
        self.check()


class Check:
    params = ([8, 40], ["sound", "faulty"])
    param_names = ["parameters", "code"]

    def setup(self, parameters, code):
        try:
            from emverify.laws import check
        except ImportError as error:
            raise NotImplementedError from error
        case = image_case(parameters)
        self.check = lambda: check(step if code == "sound" else slipped, loglik, case, save=False)
        self.check()

    def time_one_case(self, parameters, code):
        self.check()

    def track_calls(self, parameters, code):
        return self.check().calls

    track_calls.unit = "calls"


class CheckFit:
    def setup(self):
        try:
            from emverify.laws import check_fit
        except ImportError as error:
            raise NotImplementedError from error

        def fit(counts, iterations):
            image = np.full(len(counts), 80.0)
            for _ in range(iterations):
                image = step(image, counts)
            return image, loglik(image, counts)

        self.check = lambda: check_fit(fit, loglik, lambda rng: rng.poisson(80, 8), cases=3, save=False)
        self.check()

    def time_three_cases(self):
        self.check()

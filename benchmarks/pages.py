"""The HTML pages that `--report` writes. Nearly all of their time goes to drawing the figures."""

import numpy as np

from . import laws
from .cases import public


def _fit():
    return public("fit")("gaussian-mixture", public("datasets.load")("faithful"), components=2, starts=2)


def _diagnosis():
    return public("diagnose")({"loglik": -100 - 0.9 ** np.arange(50)})


def _failed_check():
    return public("check")(laws.slipped, laws.loglik, laws.image_case(8), save=False)


RESULTS = {"fit": _fit, "diagnosis": _diagnosis, "check": _failed_check}


class Pages:
    params = list(RESULTS)
    param_names = ["result"]

    def setup(self, name):
        self.page, self.result = public("pages.page"), RESULTS[name]()
        self.time_page(name)

    def time_page(self, name):
        self.page(self.result)

"""Richardson and Lucy's deblurring: EM with many parameters, some of which end at zero."""

import numpy as np

PIXELS = 1000


def blurred(image):
    return 0.7 * image + 0.15 * (np.roll(image, 1) + np.roll(image, -1))


def make(rng):
    return np.full(PIXELS, 30.0), rng.poisson(blurred(rng.gamma(2, 20, PIXELS)))


def step(image, counts):
    return image * blurred(counts / blurred(image))


def loglik(image, counts):
    expected = blurred(image)
    return (counts * np.log(expected) - expected).sum()

"""Where its arrays happen to lie can change a time by a fifth. The gate and the ratios average that out."""

import random

_ballast = []


def shift():
    """Leave the alignment of the next arrays to chance, and not to the commit."""
    _ballast[:] = [bytearray(random.SystemRandom().randrange(2**bits)) for bits in range(6, 18)]

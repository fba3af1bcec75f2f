"""From the decay of steps or gains to the rates of Corollary 2."""

from dataclasses import replace

from emverify.diagnosis.result import Diagnosis


def linear(found: Diagnosis, rate: float, gap_rate: float | None = None) -> Diagnosis:
    return replace(found, rate=rate, gap_rate=gap_rate or rate**2, lojasiewicz=0.5 if rate < 1 else None)


def sublinear(found: Diagnosis, step_power: float, gain_power: float | None = None) -> Diagnosis:
    """For steps like `k^−step_power`. Gains are their squares, unless `gain_power` says otherwise.

    Corollary 2 bounds the distance by `k^−p` with `p = (1 − α)/(2α − 1)`, so `α = (1 + p)/(1 + 2p)`.
    """
    p = step_power - 1
    if gain_power is not None:  # the limit is not critical, and the corollary says nothing of it
        return replace(found, rate=1.0, exponent=p, gap_exponent=gain_power - 1, lojasiewicz=None)
    return replace(found, rate=1.0, exponent=p, gap_exponent=2 * p + 1, lojasiewicz=(1 + p) / (1 + 2 * p))

"""Measure the diagnosis: the named instances, published rates and errors, and random mixture fits.

Run it from the checkout, as `python tools/score_diagnosis.py [PART ...]`. It exits 1 if a target is missed.
"""

import argparse
import math
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from emverify.diagnosis import diagnose
from tests.diagnosis import mixtures
from tests.diagnosis.expected import EXPECTED
from tests.fitting.test_recorded import RECORDED, build, free_entries

FITS = 200


def instances() -> bool:
    found = [(diagnose(expected.build()), expected) for expected in EXPECTED.values()]
    right = sum((d.verdict, d.claim) == (e.verdict, e.claim) for d, e in found)
    worst = max(abs((d.exponent or math.inf) - e.exponent) for d, e in found if e.exponent)
    print(f"instances: {right} of {len(found)} verdicts right; exponents off by at most {worst:.4f}")
    return right == len(found) and worst <= 0.02


def published() -> bool:
    met = True
    for view in ("model", "black box"):
        rates, errors = [], []
        for name, recorded in RECORDED.items():
            model, start = build(name, recorded["start"])
            start = model.begin(start)[1]
            arguments = (mixtures.step, mixtures.loglik, start, model, model.kinds)
            found = diagnose(model, start) if view == "model" else diagnose(*arguments)
            rates.append(abs(found.rate - recorded["rate"]))
            if wanted := recorded.get("standard_errors"):
                errors.append(
                    np.abs(np.divide([*free_entries(model.kinds, found.standard_errors)], wanted) - 1).max()
                )
        print(f"as a {view}: {len(rates)} rates within {max(rates):.1e}", end=", ")
        print(f"{len(errors)} sets of errors within {max(errors):.1e}")
        met &= max(rates) <= 1e-3 and max(errors) <= 1e-3
    return met


def fits() -> bool:
    stopped, met = [mixtures.stopped(seed) for seed in range(FITS)], True
    for view, arguments in (
        ("estimator", lambda fit: (fit.estimator, fit.x)),
        ("black box", mixtures.as_code),
    ):
        close, false, guesses, unannounced, seconds = 0, 0, 0, 0, []
        for fit in stopped:
            began = time.process_time()
            found = diagnose(*arguments(fit))
            seconds.append(time.process_time() - began)
            close += (right := mixtures.is_close(found.gap, fit.gap))
            guesses += found.gap_range is not None
            unannounced += not right and found.gap_range is None
            false += found.converged and fit.gap > 0.01
        print(f"{view}: {close} of {FITS} gaps close, {false} false maxima", end=", ")
        print(f"{guesses} given as guesses, {unannounced} wrong and not given so", end=", ")
        print(f"median {np.median(seconds):.3f} s of CPU")
        met &= close >= 0.95 * FITS and not false and not unannounced
    print(f"{sum(fit.gap > 0.01 for fit in stopped)} fits were more than 0.01 nats short")
    ranges = [(*bounds, fit.trace_gap) for fit in stopped if (bounds := diagnose(fit.trace).gap_range)]
    for title, chosen in (("all ranges", ranges), ("those above zero", [each for each in ranges if each[0]])):
        held = np.mean([low <= truth <= high for low, high, truth in chosen])
        ratio = np.median([high / low if low else math.inf for low, high, _ in chosen])
        print(
            f"traces, {title}: {len(chosen)} of {FITS}, {held:.1%} hold the truth, median ratio {ratio:.1f}"
        )
        met &= chosen is not ranges or (len(chosen) >= FITS / 2 and held >= 0.9 and ratio <= 20)
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (instances, published, fits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - parts.keys():
        parser.error(f"no part is called {min(unknown)}")
    results = [parts[name]() for name in chosen]
    sys.exit(0 if all(results) else 1)

"""Time emverify's models beside other programs, on one thread, and check that the results agree.

    pip install scikit-learn hmmlearn stepmix
    micromamba create -p R -c conda-forge r-base r-jsonlite r-mclust r-norm r-survival
    python tools/compare_peers.py --rscript R/bin/Rscript [WORK ...]

Exit 0: every ratio is met. 1: one is not, or the log-likelihoods differ. 2: a peer could not be run.
"""

import argparse
import logging
import os
import subprocess
import sys
import warnings

AGREEMENT = 1e-9  # of the log-likelihoods, relatively
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",  # the names since numpy 2.4
}


def compare(name, least, build, rscript):
    """Print one row for each peer, and say whether the work met its mark."""
    import numpy as np
    from peers.timing import best
    from peers.works import STEPS

    import emverify

    make, start, peers = build(np.random.default_rng(0))

    def fit():
        model = make()
        if start is None:
            return emverify.solve(model, model.random_start(np.random.default_rng(0)))
        return emverify.solve(model, start, max_iter=STEPS, tol=0)

    fit()
    ours, run = best(fit)
    met = True
    for peer, measure in peers.items():
        theirs, loglik = measure(rscript)
        gap = abs(loglik / run.loglik - 1)
        good = theirs / ours >= least and gap <= AGREEMENT
        met &= good
        times = f"{ours * 1e3:.4g} | {peer} | {theirs * 1e3:.4g}"
        print(
            f"| {name} | {times} | {theirs / ours:.1f} | {least:g} | {gap:.0e} |",
            "" if good else "SHORT",
            flush=True,
        )
    return met


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", nargs="*", help="run only the rows whose names begin with one of these")
    parser.add_argument("--rscript", default="Rscript", help="the path of Rscript")
    parser.add_argument("--no-avx512", action="store_true", help="hold numba, numpy and OpenBLAS to AVX2")
    arguments = parser.parse_args()
    # Before numpy loads. A pinned BLAS kernel would slow the peers down.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for pinned in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(pinned, None)
    if arguments.no_avx512:
        os.environ.update(AVX2)
    from peers.works import WORKS

    chosen = [name for name in WORKS if name.startswith(tuple(arguments.work or [""]))]
    if not chosen:
        parser.error("no such work; the names are:\n" + "\n".join(WORKS))
    # The peers say that a set number of steps did not converge.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print("| Work | emverify, ms | Peer | Its ms | Ratio | At least | Log-likelihoods differ by |")
    print("|---|---|---|---|---|---|---|")
    results = []
    for name in chosen:
        try:
            results.append(0 if compare(name, *WORKS[name], arguments.rscript) else 1)
        except (ImportError, OSError, subprocess.CalledProcessError) as error:
            print(f"{name}: could not run the peer: {error}", file=sys.stderr)
            results.append(2)
    return 1 if 1 in results else max(results)


if __name__ == "__main__":
    sys.exit(main())

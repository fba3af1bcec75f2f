"""CPU time of the best of several runs, in Python and in R."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

PATIENCE = 0.5  # seconds spent on repeating a quick run


def best(run):
    """The least time of `run`, and its result. A quick run is repeated, so that it is also warm."""
    times = []
    while sum(times) < PATIENCE or (len(times) < 3 and sum(times) < 6 * PATIENCE):
        began = time.process_time()
        result = run()
        times.append(time.process_time() - began)
    return min(times), result


def in_r(rscript, program, data, **settings):
    """The time and log-likelihood of a program in peers.R. R's start-up and reading are not timed."""
    with tempfile.TemporaryDirectory() as folder:
        np.asarray(data, float).T.tofile(Path(folder, "data"))
        settings = {name: np.asarray(value).tolist() for name, value in settings.items()}
        Path(folder, "settings").write_text(json.dumps({**settings, "rows": len(data), "patience": PATIENCE}))
        command = [rscript, Path(__file__).with_name("peers.R"), program, folder]
        return tuple(map(float, subprocess.check_output(command, text=True).split()))

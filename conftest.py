"""How the suite is run: a plain `pytest` uses every core, and `pytest PATH` stays in one process."""

import gc
import os

import platformdirs
import pytest

# These options are for this run, and not for the runs of pytest that some tests start.
os.environ.pop("PYTEST_ADDOPTS", None)
# Many images set this. The tests start hundreds of processes, and each would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The pytester fixture moves HOME, and with it the kernel cache, which would then be empty.
os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("emverify", appauthor=False))

MAX_WORKERS = 8  # each one collects every test and loads the kernels, which more would not repay
# These go first. They compile next to nothing, so one worker has them while another fills the kernel cache.
WITHOUT_KERNELS = ("tests/tools/", "tests/laws/")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    option = config.option
    whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    interactive = option.usepdb or option.trace or option.capture == "no"
    is_worker = hasattr(config, "workerinput")
    if whole_suite and option.numprocesses is None and not (interactive or is_worker):
        option.numprocesses = "auto"
        option.maxprocesses = option.maxprocesses or MAX_WORKERS
    if option.numprocesses:
        if option.dist == "no":
            option.dist = "worksteal"  # neighbours share fixtures, and this keeps them together
        for library in "OMP", "OPENBLAS", "MKL":  # the workers already fill the cores
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported now stays to the end. Searching it for garbage again and again costs 8% of the run."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(WITHOUT_KERNELS))

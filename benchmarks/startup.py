"""What a new process pays before it has an answer."""

from . import cases

FIRST_SOLVE = """
import emverify
family = emverify.families.Finite([[0.0], [1.0], [2.0]])
emverify.solve(emverify.Problem(family, emverify.missing.Grouped([0, 0, 1], [3, 2])), [0.0])
"""


def timeraw_import():
    return "import emverify"


def timeraw_command_help():
    return """
    import contextlib, io
    from emverify.cli import main
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        main(["--help"])
    """


class FirstSolve:
    """With the compiled kernels on disk, as in every process but the first after an install."""

    repeat, warmup_time = 3, 0

    def setup(self):
        cases.public("Problem")
        exec(FIRST_SOLVE)

    def timeraw_cached(self):
        return FIRST_SOLVE


class Compilation:
    gated = False  # each sample takes seconds
    repeat, rounds, warmup_time, min_run_count = 1, 1, 0, 1

    def setup(self):
        cases.public("Problem")

    def timeraw_first_solve(self):
        empty_cache = """
        import os, tempfile
        folder = tempfile.TemporaryDirectory()
        os.environ["NUMBA_CACHE_DIR"] = folder.name
        """
        return FIRST_SOLVE, empty_cache

"""Running a report's reproducer on any functions."""

import inspect
import subprocess
import sys
import warnings

WITHOUT_EMVERIFY = (
    "import runpy, sys; sys.modules['emverify'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"
)


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


def replay(report, step, loglik, **options):
    """What the reproducer raises, or None."""
    names = {"__name__": "reproducer"}
    exec(report.reproducer, names)
    wanted = options.keys() & inspect.signature(names["reproduce"]).parameters.keys()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            names["reproduce"](step, loglik, **{name: options[name] for name in wanted})
        except Exception as error:
            return error
    return None


def assert_reproduced(report, step, loglik, **options):
    raised = replay(report, step, loglik, **options)
    if report.finding.traceback:
        assert type(raised).__name__ in report.finding.headline
    else:
        assert isinstance(raised, AssertionError), (raised, report.reproducer)

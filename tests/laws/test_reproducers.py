"""A saved reproducer finds the user's code however that was written, and follows it when it is mended."""

import runpy
from pathlib import Path

import pytest

from emverify.laws import check
from tests.laws import toy
from tests.laws.replaying import python

SOURCE = Path(toy.__file__).read_text() + "\nfrom emverify import check\n"
SCRIPTS = {
    "lambdas, with no guard": """
assert check(lambda p, x: step(p, x[SKIP:]), lambda p, x: loglik(p, x), make, save="saved")
""",
    "a closure": """
def stepper(inner, scale=1.0):
    def skipping(p, x, *, axis=0):
        return inner(p, scale * x[SKIP:])
    return skipping
if __name__ == "__main__":
    check(stepper(step), loglik, make, save="saved")
""",
    "all under the guard": """
if __name__ == "__main__":
    import math
    scale = 1.0
    def rows(x):
        return math.sqrt(scale) * x[SKIP:]
    def skipping(p, x):
        return step(p, rows(x))
    check(skipping, loglik, make, save="saved")
""",
    "methods and objects": """
from functools import partial
class Rows:
    def __init__(self, x): self.x = x
class Model:
    def step(self, p, rows): return step(p, rows.x[SKIP:])
def scaled(p, rows, factor): return factor * loglik(p, rows.x)
def main():
    start, x = make(np.random.default_rng(0))
    check(Model().step, partial(scaled, factor=2), (start, Rows(x)), save="saved")
main()
""",
    "a named partial, and a decorator": """
from functools import partial, wraps
def counted(function):
    @wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper
def em(p, x, skip):
    return step(p, x[skip:])
skipping = partial(em, skip=SKIP)
check(skipping, counted(loglik), make, save="saved")
""",
    "pytest": """
def test_em():
    scale = 1.0
    def skipping(p, x):
        assert len(x)
        return step(p, scale * x[SKIP:])
    check(skipping, lambda p, x: loglik(p, x), make, save="saved")
""",
}


@pytest.mark.parametrize("style", SCRIPTS)
def test_it_raises_until_the_script_is_mended(style, tmp_path):
    script = tmp_path / "test_script.py"
    script.write_text(SOURCE + SCRIPTS[style].replace("SKIP", "1"))
    python(*["-m", "pytest"] * (style == "pytest"), script, cwd=tmp_path)
    (saved,) = (tmp_path / "saved").iterdir()
    assert "nats below a nearby point" in python(saved, cwd=saved.parent).stderr
    assert list(saved.parent.iterdir()) == [saved]
    script.write_text(SOURCE + "# Mended.\n" + SCRIPTS[style].replace("SKIP", "0"))
    mended = python(saved, cwd=saved.parent)
    assert mended.returncode == 0, mended.stderr


def test_a_module_that_was_run_finds_its_package_from_any_folder(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "core.py").write_text(SOURCE)
    run = "from .core import *\ncheck(lambda p, x: step(p, x[1:]), loglik, make, save='saved')\n"
    (tmp_path / "theirs" / "run.py").write_text(run)
    python("-m", "theirs.run", cwd=tmp_path)
    (saved,) = (tmp_path / "saved").iterdir()
    assert "nats below a nearby point" in python(saved, cwd=saved.parent).stderr


def test_functions_without_a_file_are_asked_for(tmp_path):
    step = eval("lambda p, x: toy.step(p, x[1:])", {"toy": toy})
    report = check(step, toy.loglik, toy.make, save=tmp_path)
    assert report.unsaved == ("step",)
    assert "runpy.run_path" in str(report)
    with pytest.raises(AssertionError, match="nats below"):
        runpy.run_path(str(report.saved))["reproduce"](step, toy.loglik)


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(ValueError, match="save must be a folder"):
        check(toy.step, toy.loglik, lambda rng: pytest.fail("it ran"), save=tmp_path / "taken" / "saved")

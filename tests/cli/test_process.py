"""The command line as a process: signals, pipes and consoles."""

import os
import signal
import subprocess
import sys

import pytest

import emverify
from emverify.cli import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

COMMAND = [sys.executable, "-m", "emverify"]
PATIENCE = 120  # against a hang, and no measure of speed

# Like a kernel, this keeps Python's handlers from running, and frees the GIL.
DEAF = """
import signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
print("busy", file=sys.stderr, flush=True)
time.sleep(3600)
"""

POOL = """
import multiprocessing, sys, time, warnings
warnings.simplefilter("ignore")  # of forking beside threads
context = multiprocessing.get_context("fork")
ready = context.Event()
child = context.Process(target=lambda: (ready.set(), time.sleep(3600)))
child.start()
ready.wait()
child.terminate()
child.join()
print("child ended with", child.exitcode, file=sys.stderr)
"""


def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background jobs ignore interrupts. A child inherits that, but not a handler.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*COMMAND, *arguments], text=True, **pipes | options)
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_stops_deaf_code_and_keeps_the_old_report(number, tmp_path):
    (tmp_path / "deaf.py").write_text(DEAF)
    (tmp_path / "page.html").write_text("the old page")
    with started("check", "deaf.py", "--report", "page.html", cwd=tmp_path) as process:
        try:
            assert process.stderr.readline() == "busy\n"
            assert len(list(tmp_path.iterdir())) == 3
            process.send_signal(number)
            assert process.communicate(timeout=PATIENCE) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["deaf.py", "page.html"]
    assert (tmp_path / "page.html").read_text() == "the old page"


def test_checked_code_can_terminate_its_own_children(tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    with started("check", "pool.py", cwd=tmp_path) as process:
        _, errors = process.communicate(timeout=PATIENCE)
    assert "child ended with -15" in errors
    assert process.returncode == 2  # the file has no step


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with started("theorems", "--list", stdout=writing) as process:
        os.close(writing)
        assert process.communicate(timeout=PATIENCE) == (None, "")
    assert process.returncode == 141


def test_a_console_without_greek_letters_gets_escapes():
    with started("theorems", "thm-2", "--explain", env=os.environ | {"PYTHONIOENCODING": "ascii"}) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, errors) == (0, "")
    assert "\\u03b8" in output


def test_a_report_replaces_only_a_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "first.csv").write_text("precious")
    assert main(["diagnose", "--report", "first.csv", "second.csv"]) == 2
    assert "not an .html file" in capsys.readouterr().err
    assert (tmp_path / "first.csv").read_text() == "precious"


def test_a_missing_file_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["check", "absent.py"]) == 2
    assert capsys.readouterr().err.endswith("absent.py: No such file or directory\n")


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"emverify {emverify.__version__}\n"


def test_a_conjecture_that_ends_the_process_is_not_refuted(tmp_path):
    (path := tmp_path / "ends.py").write_text("import os\nos._exit(1)\n")
    done = subprocess.run([sys.executable, "-m", "emverify", "refute", path], capture_output=True, text=True)
    assert done.returncode == 2
    assert "ended the process, with exit status 1" in done.stderr

"""Put the gate itself on trial: run it again and again on equal code, or on a planted fault.

The fault is committed on top of COMMIT in a scratch clone. Exit 1 if any run gave the wrong verdict.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

GATE = Path(__file__).with_name("gate.py")

# Each is appended to emverify/_solver/loop.py.
PLANTS = {
    "equal": "# A comment.",
    "slowdown": """
import time
_drive = drive

def drive(*arguments, **options):
    start = time.process_time()
    run = _drive(*arguments, **options)
    end = start + 1.2 * (time.process_time() - start)
    while time.process_time() < end:
        pass
    return run
""",
    "damping": """
def iterate(method, params):
    while True:
        loglik, evaluation = method.evaluate(params)
        if not math.isfinite(loglik):
            return
        yield params, loglik
        new = method.advance(params, evaluation)
        convex = getattr(getattr(getattr(method, "problem", None), "constraint", None), "convex", False)
        params = 0.2 * params + 0.8 * new if convex else new
""",
    "inaccuracy": """
_drive = drive

def drive(*arguments, tol, **options):
    return _drive(*arguments, tol=10 * tol, **options)
""",
}
# A fault counts as caught only by a benchmark of its own kind.
CAUGHT_BY = {"slowdown": "time_", "damping": "track_iterations", "inaccuracy": "track_error"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plant", choices=PLANTS)
    parser.add_argument("commit", nargs="?", default="HEAD", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--busy", action="store_true", help="keep a busy process running beside the gate")
    parser.add_argument("--only", default="", metavar="REGEX", help="only benchmarks whose names match")
    parser.add_argument("--clone", type=Path, help="keep the scratch clone and its builds here, for reuse")
    options = parser.parse_args()
    with ExitStack() as stack:
        clone = options.clone or Path(stack.enter_context(tempfile.TemporaryDirectory()), "clone")
        branch = plant(clone, options.commit, options.plant)
        if options.busy:
            stack.enter_context(busy_process())
        right = sum(trial(clone, branch, options.plant, options.only) for _ in range(options.runs))
    print(f"{options.plant}: {right} of {options.runs} verdicts were right")
    return int(right < options.runs)


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Trial", "-c", "user.email=trial@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def commit_plant(clone: Path, name: str) -> None:
    with (clone / "emverify" / "_solver" / "loop.py").open("a") as loop:
        loop.write(f"\n{PLANTS[name]}\n")
    git(clone, "commit", "--quiet", "--message", f"Plant: {name}", "--all")


def plant(clone: Path, commit: str, name: str) -> str:
    """The name of a branch in `clone` that adds the fault to `commit`."""
    commit = git(GATE.parent, "rev-parse", "--verify", f"{commit}^{{commit}}")
    if not clone.exists():
        git(Path.cwd(), "clone", "--quiet", str(GATE.parents[1]), str(clone))
    branch = f"{name}-{commit[:8]}"
    if not git(clone, "branch", "--list", branch):
        git(clone, "fetch", "--quiet", "origin")
        git(clone, "switch", "--quiet", "--create", branch, commit)
        commit_plant(clone, name)
    return branch


def trial(clone: Path, branch: str, name: str, only: str) -> bool:
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, GATE, f"{branch}~", branch, "--only", only],
        cwd=clone,
        capture_output=True,
        text=True,
    )
    worse = re.findall(r"^WORSE +(\S+)", done.stdout, re.MULTILINE)
    if name == "equal":
        right = done.returncode == 0
    else:
        right = done.returncode == 1 and any(CAUGHT_BY[name] in benchmark for benchmark in worse)
    summary = "".join(re.findall(r"^\d+ benchmarks: .*", done.stdout, re.MULTILINE))
    print(f"{name}: exit {done.returncode} in {time.monotonic() - started:.1f} s; {summary}", flush=True)
    if not right:
        print(done.stdout + done.stderr)
    return right


if __name__ == "__main__":
    sys.exit(main())

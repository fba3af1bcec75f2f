"""Code that prints, exits, draws from global generators or swallows a Ctrl-C."""

import logging
import random
import signal
import sys
from contextlib import suppress

import numpy as np
import pytest

from emverify.laws import check
from tests.laws import toy

# ruff: noqa: NPY002


def test_what_the_code_prints_is_dropped_and_noted(capsys, caplog):
    def chatty(p, x):
        print("step")
        sys.stderr.buffer.write(b"step")
        logging.getLogger("theirs").error("step")
        return toy.step(p, x)

    report = check(chatty, toy.loglik, toy.make, cases=2, progress=lambda *counts: print(counts))
    assert report
    assert "printed" in report.notes[0]
    assert capsys.readouterr() == ("(0, 2)\n(1, 2)\n", "")
    logging.getLogger("theirs").error("after")
    assert caplog.messages == ["after"]


def test_an_exit_is_a_finding():
    report = check(lambda p, x: sys.exit(0), toy.loglik, toy.make, save=False)
    assert report.finding.headline == "step raised SystemExit"
    with pytest.raises(ValueError, match=r"make\(rng\) raised SystemExit"):
        check(toy.step, toy.loglik, lambda rng: sys.exit(0))


@pytest.mark.parametrize("handling", ["none", "swallowed", "wrapped"])
@pytest.mark.parametrize("role", ["step", "loglik", "make"])
def test_a_ctrl_c_always_comes_out_at_once(role, handling):
    calls = []

    def interrupted(*arguments):
        calls.append(None)
        try:
            if len(calls) == 3:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            if handling == "none":
                raise
            if handling == "wrapped":
                raise SystemError from None
        return getattr(toy, role)(*arguments)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            check(**{"step": toy.step, "loglik": toy.loglik, "make": toy.make, role: interrupted}, save=False)
        assert len(calls) == 3
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert check(toy.step, toy.loglik, toy.make, cases=1)


def test_the_seed_decides_the_global_generators_and_they_are_put_back():
    def make(_):
        return toy.make(np.random.default_rng([np.random.randint(2**30), random.getrandbits(30)]))

    def rows(seed):
        return check(lambda p, x: p, toy.loglik, make, seed=seed, save=False).case[1].tolist()

    np.random.seed(1)
    random.seed(1)
    assert rows(0) == rows(0) != rows(1)
    assert (np.random.rand(), random.random()) == (np.random.RandomState(1).rand(), random.Random(1).random())


def test_one_case_made_twenty_times_counts_once():
    report = check(toy.step, toy.loglik, lambda _: toy.make(np.random.default_rng(0)))
    assert report.cases == 1
    assert "the same case every time" in report.notes[0]


def test_a_loss_is_recognised(checked):
    report = checked(loglik=lambda p, x: -toy.loglik(p, x))
    assert "change its sign" in report.finding.explanations[0]
    assert "change its sign" not in str(checked(toy.bent("variances", lambda new, old: 1.2 * new)))


@pytest.mark.parametrize(("guard", "verdict"), [(1e-10, "fail"), (1e-300, "pass")])
def test_a_guard_in_the_e_step_fails_if_a_mild_outlier_would_reach_it(checked, guard, verdict):
    def step(p, x):
        densities = np.exp(toy.joint(p, x))
        return toy.maximise(densities / (densities.sum(axis=1, keepdims=True) + guard), x)

    def loglik(p, x):
        return np.log(np.exp(toy.joint(p, x)).sum(axis=1) + guard).sum()

    assert checked(step, loglik).verdict == verdict


def test_a_loglik_for_each_row_is_told_to_sum():
    found = check(lambda p, x: p, lambda p, x: -((x - p) ** 2), (0.0, np.ones(5)), save=False).finding
    assert "the sum over the data, but it returned an array of shape (5,)" in found.headline
    assert not found.explanations

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings

from emverify import solve
from emverify.channel import BPSK, QPSK, Channel, Detection, better_neighbours
from emverify.channel.signals import segments
from emverify.oracles.sequences import DenseChannel
from emverify.strategies.channel import receptions

MEAN = [1, 0.5, 0.2]
few = settings(max_examples=60, deadline=None, derandomize=True)


def sent_and_problem(length, alphabet, correlation, noise=0.02, covariance=0.05, mean=MEAN):
    rng = np.random.default_rng(0)
    link = Channel(mean, covariance, noise, correlation)
    sent = rng.choice(alphabet, length)
    return sent, Detection(link.transmit(sent, rng), link, alphabet)


@few
@given(receptions())
def test_first_guess_is_the_maximum_for_independent_taps(case):
    channel = case.problem.channel
    independent = Channel(channel.mean, channel.covariance, channel.noise)
    problem = Detection(case.problem.received, independent, case.problem.alphabet, case.problem.preamble)
    best = problem.loglik(DenseChannel(problem).best())
    assert problem.loglik(problem.first_guess()) == pytest.approx(best, rel=1e-12)


@few
@given(receptions())
def test_ties_are_reported_and_resolved_by_staying(case):
    oracle = DenseChannel(case.problem)
    costs = oracle.expected_misfits(np.vstack([case.symbols, oracle.every_sequence()]), case.symbols)
    best = costs <= costs.min() * (1 + 1e-11)
    run = solve(case.problem, case.symbols, max_iter=1, tol=0)
    assert run.ties == ((1,) if best[1:].sum() > 1 else ())
    assert (run.params == case.symbols).all() == best[0]


@few
@given(receptions(continuous=True))
def test_continuous_step_minimises_the_surrogate(case):
    step = solve(case.problem, case.symbols, max_iter=1, tol=0).params
    moves = np.eye(len(step)) * (1 + 2j if np.iscomplexobj(step) else 1)
    oracle = DenseChannel(case.problem)
    ahead, behind = (oracle.expected_misfits(step + sign * moves, case.symbols) for sign in (1, -1))
    np.testing.assert_allclose(ahead, behind, rtol=1e-11)


@pytest.mark.parametrize("alphabet", [BPSK, QPSK])
def test_tracking_the_taps_corrects_errors(alphabet):
    sent, problem = sent_and_problem(20_000, alphabet, 0.99, noise=0.05)
    start = problem.first_guess()
    run = solve(problem, start)
    assert run.status == "converged"
    assert (np.diff(run.logliks) >= 0).all()
    assert np.count_nonzero(run.params != sent) < np.count_nonzero(start != sent) / 2


@pytest.mark.parametrize("correlation", [0, 0.9j, 1])
def test_neighbours_of_a_long_sequence_have_their_listed_gains(correlation):
    sent, problem = sent_and_problem(400, QPSK, correlation, noise=0.5)
    found = better_neighbours(problem, sent)
    assert len(found) > 5
    assert found == sorted(found, key=lambda neighbour: -neighbour.gain)
    for position, symbol, gain in found:
        changed = np.where(np.arange(400) == position, symbol, sent)
        assert problem.loglik(changed) - problem.loglik(sent) == pytest.approx(gain, abs=1e-10)


@pytest.mark.parametrize("correlation", [0, 0.8, [[0.5j, 0.3], [-0.2, 0.6]]])
def test_transmit_draws_from_the_model(correlation):
    link = Channel([1, -0.5], [[1, 0.4], [0.4, 0.8]], 0.3, correlation)
    rng, symbols = np.random.default_rng(0), [1, -1, 2, 1, 1]
    draws = np.array([link.transmit(symbols, rng, [3]) for _ in range(3000)])
    oracle = DenseChannel(Detection(draws[0], link, None, [3]))
    design = oracle.designs([symbols])[0]
    root = np.linalg.cholesky(design @ oracle.covariance @ design.conj().T + 0.3 * np.eye(5))
    white = np.linalg.solve(root, (draws - design @ oracle.mean).T)
    np.testing.assert_allclose(white @ white.conj().T / 3000, np.eye(5), atol=4 * np.sqrt(2 / 3000))


def test_large_alphabet_and_largest_trellis():
    sent, problem = sent_and_problem(50, np.arange(300.0), 0, 1e-4, 1e-9, mean=[1])
    assert (solve(problem, problem.first_guess()).params == sent).all()
    sent, problem = sent_and_problem(20, BPSK, 0, 1e-3, 1e-4, mean=0.8 ** np.arange(17))
    assert (problem.first_guess() == sent).all()


@pytest.mark.parametrize("alphabet", [BPSK, None])
def test_units_do_not_matter(alphabet):
    _, problem = sent_and_problem(30, BPSK, 0.9, noise=0.3)
    runs = []
    for unit in (1, 2.0**-60):
        link = Channel(MEAN, 0.05, 0.3 * unit**2, 0.9)
        rescaled = Detection(problem.received * unit, link, alphabet and unit * np.array(alphabet))
        runs.append(solve(rescaled, unit * np.ones(30)).params / unit)
    np.testing.assert_allclose(*runs, rtol=1e-8)


@pytest.mark.parametrize("alphabet", [QPSK, None])
def test_memory_is_linear_in_the_length(alphabet):
    peaks = []
    for length in (10, 10_000, 100_000):  # the first loads the kernels
        _, problem = sent_and_problem(length, QPSK, 0.99)
        problem = Detection(problem.received, problem.channel, alphabet)
        tracemalloc.start()
        solve(problem, problem.first_guess(), max_iter=2, tol=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 10.5 * peaks[1]


def test_acceleration_reaches_the_same_continuous_symbols_sooner():
    _, discrete = sent_and_problem(1200, BPSK, 0)
    problem = Detection(discrete.received, discrete.channel, None)
    plain, fast = (solve(problem, problem.first_guess(), accelerate=leap) for leap in (False, True))
    np.testing.assert_allclose(fast.params, plain.params, atol=1e-7)
    assert fast.passes < plain.passes / 2


def test_a_pass_cut_into_stretches_gives_the_same_run(monkeypatch):
    _, problem = sent_and_problem(101, QPSK, 0.9, noise=0.3)
    whole = solve(problem, np.full(101, QPSK[0]))
    monkeypatch.setattr("emverify.channel.signals.BETWEEN_INTERRUPTS", 1800)
    cut = solve(problem, np.full(101, QPSK[0]))
    assert whole.iterations > 1
    assert (cut.params.tolist(), cut.logliks.tolist()) == (whole.params.tolist(), whole.logliks.tolist())


def test_single_precision_symbols_are_recognised():
    sent, problem = sent_and_problem(10, QPSK, 0)
    assert problem.loglik(sent.astype(np.complex64)) == problem.loglik(sent)


LINK = Channel(MEAN, 0.05, 0.3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Channel([1, 1], [1, 1, 1], 1), "covariance must have shape"),
        (lambda: Channel([1, 1], [[1, 1j], [1j, 2]], 1), "conjugate transpose"),
        (lambda: Channel([1, 1], [1, 0], 1), "covariance must be positive definite"),
        (lambda: Channel([1], 1, 0), "noise must be positive"),
        (lambda: Channel([1], 1, 1, 1.01), "correlation is too strong"),
        (lambda: Detection([1, np.nan], LINK), r"received must not be NaN, but received\[1\]"),
        (lambda: Detection([1e200], LINK), "received must not exceed"),
        (lambda: Detection([1], LINK, QPSK), "alphabet is complex, so received must be too"),
        (lambda: Detection([1], LINK, [1, 1]), "must not repeat"),
        (lambda: Detection([1], LINK, preamble=[1]), r"preamble must have shape \(2,\)"),
        (lambda: Detection([1], Channel([1], 1, 1e-13)), "noise must be at least 1e-12"),
        (lambda: solve(Detection([1, 2], LINK), [1, 0]), r"from the alphabet, but start\[1\] is 0"),
        (lambda: solve(Detection([1, 2], LINK), [1]), r"start must have shape \(2,\)"),
        (lambda: solve(Detection([1], LINK, None), [1j]), "start is complex"),
        (lambda: Detection([1, 2], LINK).surrogate([1], [1, 1]), "symbols must have rows of length 2"),
        (lambda: solve(Detection([1], LINK), [1], accelerate=True), "needs symbols that are real"),
        (lambda: better_neighbours(Detection([1], LINK, None), [1]), "must have an alphabet"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("work", [7, 10**4, 10**9])
def test_a_pass_is_cut_into_as_few_calls_as_interrupts_allow(work):
    lengths = np.diff(segments(20_000, work)).ravel()
    assert lengths.sum() == 20_000
    assert ((lengths == 1) | (lengths * work <= 5e7)).all()
    assert ((lengths[:-1] + 1) * work > 5e7).all()

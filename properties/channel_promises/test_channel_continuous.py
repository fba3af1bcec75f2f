"""Detection of continuous symbols."""

from functools import partial

import numpy as np

from emverify._core.numerics import Array, scaled
from emverify._solver.solve import solve
from emverify.channel import Channel, Detection
from emverify.oracles.sequences import DenseChannel
from emverify.strategies.cases import Reception
from emverify.strategies.channel import receptions
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.channel import CHANNEL_KINDS, CONDITIONED, note_channel_kind
from emverify.theorems.assertions.runs import MAX_STEPS

channel_continuous = Claim(
    "channel-continuous",
    "emverify.channel.Detection",
    "holds",
    statement="With continuous symbols the M step minimises the expected error, and the first guess does so "
    "under the taps' prior. A run takes the same steps, and stops at the same one, in any units.",
    hypotheses="There is no alphabet.",
    establishes="Central differences of the enumerated error, which are exact for a quadratic, vanish at "
    "the step and at the first guess. Runs with the symbols and the samples rescaled by powers of two agree.",
    cannot="Sequences are at most five symbols long.",
    must_reach=CHANNEL_KINDS,
)

TOL = 1e-4  # in the run's own units: loose, so that the run is short


@channel_continuous.for_all(receptions(continuous=True), fraction=0.3)
def test_steps_minimise_the_expected_error(case: Reception, evidence: Evidence) -> None:
    problem = case.problem
    oracle = DenseChannel(problem)
    axes = np.eye(len(problem.received))
    moves = np.vstack([axes, 1j * axes]) if np.iscomplexobj(problem.received) else axes

    def prior_errors(sequences: Array) -> Array:
        designs = oracle.designs(sequences)
        variances = np.einsum("sij,jk,sik->s", designs, oracle.covariance, designs.conj()).real
        return (np.abs(oracle.received - designs @ oracle.mean) ** 2).sum(axis=1) + variances

    step = solve(problem, case.symbols, max_iter=1, tol=0).params
    for name, point, errors in (
        ("the step", step, partial(oracle.expected_misfits, given=case.symbols)),
        ("the first guess", problem.first_guess(), prior_errors),
    ):
        ahead = errors(point + moves)
        evidence.equal(f"the slope at {name}", ahead, errors(point - moves), scaled(CONDITIONED, ahead))
    (error,) = oracle.expected_misfits(step[None], given=case.symbols)
    found = problem.surrogate(step, case.symbols)
    evidence.equal("the error at the step", found, error, scaled(CONDITIONED, error))
    # A move counts against the symbol's size, or that of a symbol which arrives as strong as the noise.
    strength = np.vdot(problem.channel.mean, problem.channel.mean) + np.trace(problem.channel.covariance)
    moves = np.abs(step - case.symbols) / (np.sqrt(oracle.noise / strength.real) + np.abs(step))
    method, start = problem.begin(case.symbols)
    evidence.equal("the step's length, in the units of tol", method.distance(start, step), moves.max())
    note_channel_kind(case, evidence)


@channel_continuous.for_all(receptions(continuous=True), fraction=0.15)
def test_units_change_nothing(case: Reception, evidence: Evidence) -> None:
    problem = case.problem
    channel = problem.channel
    run = solve(problem, case.symbols, tol=TOL, max_iter=MAX_STEPS)
    for symbol_unit, sample_unit in (2.0**-20, 1.0), (2.0**10, 2.0**20):
        gain = sample_unit / symbol_unit
        rescaled = Channel(
            gain * channel.mean,
            gain**2 * channel.covariance,
            sample_unit**2 * channel.noise,
            channel.correlation,
        )
        other = Detection(sample_unit * problem.received, rescaled, None, symbol_unit * problem.preamble)
        same = solve(other, symbol_unit * case.symbols, tol=TOL, max_iter=MAX_STEPS)
        evidence.that(
            "it stops at the same step", (same.status, same.iterations) == (run.status, run.iterations)
        )
        evidence.equal("the estimate", same.params / symbol_unit, run.params, scaled(CONDITIONED, run.params))
    evidence.counts_if("five steps", run.iterations >= 5)

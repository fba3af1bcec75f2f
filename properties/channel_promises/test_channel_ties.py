"""The Viterbi step's ties, and the first guess."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import EPS, LOCATED, scaled
from emverify._solver.solve import solve
from emverify.channel import QPSK, Channel, Detection, better_neighbours
from emverify.oracles.sequences import DenseChannel
from emverify.strategies.cases import Reception
from emverify.strategies.channel import receptions
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.channel import CONDITIONED

channel_ties = Claim(
    "channel-ties",
    "emverify.channel.Detection",
    "holds",
    statement="A Viterbi step reports a tie exactly when several sequences minimise the expected error, and "
    "then stays put if it can. The first guess is the most likely sequence for taps that are independent "
    "over time.",
    hypotheses="A finite alphabet.",
    establishes="That, by trying every sequence, on problems whose symmetry makes exact ties at any "
    "position, and on others that miss a tie by 1e-7.",
    cannot="Sequences are at most five symbols long. A difference of costs between 1e-14 and 1e-10 of them "
    "is left undecided.",
    must_reach=("a tie", "a near tie", "a tie with the current sequence"),
)

# As fractions of the least cost. Two sequences tie within the first, and do not beyond the second.
ROUNDING = 1e-14
DISTINCT = 1e-10


@st.composite
def nearly_symmetric(draw: st.DrawFn) -> Reception:
    """With taps of mean zero, a silent sample says nothing of a symbol's sign. A faint one says a little."""
    case = draw(receptions())
    problem = case.problem
    length = len(problem.received)
    gains = draw(st.lists(st.sampled_from([0, 2.0**-12, 1]), min_size=length, max_size=length))
    channel = replace(problem.channel, mean=0 * problem.channel.mean)
    return Reception(replace(problem, received=problem.received * gains, channel=channel), case.symbols)


def silent_qpsk() -> Reception:
    """The four symbols have modulus 1, so all tie, and also with the fifth."""
    return Reception(Detection([0j], Channel([0], 1, 1), [1, *QPSK]), [QPSK[1]])


@channel_ties.for_all(nearly_symmetric() | receptions(), examples=[silent_qpsk])
def test_ties_are_those_of_enumeration(case: Reception, evidence: Evidence) -> None:
    oracle = DenseChannel(case.problem)
    sequences = oracle.every_sequence()
    costs = oracle.expected_misfits(sequences, case.symbols)
    excess = (costs - costs.min()) / max(costs.min(), EPS)
    evidence.decided("costs that tie or clearly differ", ((excess <= ROUNDING) | (excess >= DISTINCT)).all())
    best = sequences[excess <= ROUNDING].tolist()
    run = solve(case.problem, case.symbols, max_iter=1, tol=0)
    evidence.that("the step is a minimiser", run.params.tolist() in best)
    evidence.that("a tie is reported exactly if there is one", run.ties == ((1,) if len(best) > 1 else ()))
    if np.asarray(case.symbols).tolist() in best:
        evidence.that("a minimiser stays put", np.array_equal(run.params, case.symbols))
        evidence.reached("a tie with the current sequence", len(best) > 1)
    evidence.reached("a tie", len(best) > 1)
    evidence.reached("a near tie", len(best) == 1 and np.sort(excess)[1] < LOCATED)


@channel_ties.for_all(receptions(), fraction=0.3)
def test_the_first_guess_maximises_the_likelihood_of_independent_taps(
    case: Reception, evidence: Evidence
) -> None:
    oracle = DenseChannel(replace(case.problem, channel=replace(case.problem.channel, correlation=0)))
    guess, best = oracle.logliks([case.problem.first_guess(), oracle.best()])
    evidence.equal("its log-likelihood", guess, best, scaled(CONDITIONED, best))


@channel_ties.example
def test_qpsk(evidence: Evidence) -> None:
    """The QPSK symbols are the four roots of z⁴ = −1."""
    evidence.equal("their polynomial", np.poly(QPSK), [1, 0, 0, 0, 1])


@channel_ties.example
def test_rounding_makes_no_neighbour_better(evidence: Evidence) -> None:
    """With a tap of mean zero all symbols of modulus 1 tie, however large the costs and their rounding."""
    alphabet = np.exp(1j * np.arange(16))
    problem = Detection(1e6 * alphabet.real + 0j, Channel([0], 0.7, 1e-3), alphabet)
    evidence.that("none is listed", not better_neighbours(problem, alphabet))

"""`check`: the laws on many cases, and one verdict."""

import math
import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from emverify.coordinates import Kinds
from emverify.laws.cases import FEWEST, Case, examinations
from emverify.laws.examination import Examination, examine
from emverify.laws.findings import LAWS, LawResult, Report, Verdict
from emverify.laws.guessing import summarised
from emverify.laws.reproducer import reproducer, write
from emverify.laws.subject import Subject
from emverify.laws.symmetries import Symmetry
from emverify.validation import whole

DECIDED = 1 / 3  # the share of the cases in which a law must be decided for it to pass
SIMULATED = 3  # the cases on which the score is checked
CALLS = 12_000  # after which further cases are only run, with no search, if a few have been decided
MOST_NOTES = 3


def check(
    step: Callable[[Any, Any], Any],
    loglik: Callable[[Any, Any], float],
    make: Any,
    kinds: Kinds = None,
    log_prior: Callable[[Any], float] | None = None,
    fixed: Collection[str] | Mapping[str, Any] = (),
    claim: str = "ascent",
    seed: int = 0,
    *,
    floors: Mapping[str, float] | None = None,
    symmetries: Sequence[Symmetry] = (),
    q: Callable[[Any, Any], Callable[[Any], float]] | None = None,
    sample: Callable[[Any, Any, np.random.Generator], Any] | None = None,
    reference: Callable[[Any, Any], Any] | None = None,
    cases: int | None = None,
    save: bool | str | os.PathLike[str] = True,
) -> Report:
    """Check that `step(params, data)` climbs `loglik(params, data)` to a stationary point.

    `params` is a dict of arrays or one array, and `data` is anything. `make(rng)` returns `(start, data)`;
    one such pair, or a hypothesis strategy of them, will do too.

    - `kinds` maps blocks to "real", "positive", "probability", "simplex" or "spd". Others are guessed.
    - `log_prior(params)` is added to `loglik`.
    - `fixed` names the blocks that `step` holds, or maps them to masks of the entries that it holds.
    - `claim` is "em", "ascent", "constrained", "heuristic" or "stochastic". Each waives more laws.
    - `floors` maps a block to the least value of its entries, or of its eigenvalues if it is "spd".
    - `symmetries` lists changes that must not matter, such as `row_order()`.
    - `q(old, data)` returns Q(·|old), the expected complete-data log-likelihood, as a function of `params`.
    - `sample(params, data, rng)` draws data like `data` from the model at `params`.
    - `reference(params, data)` returns one of `emverify.models`, or that and `params` in its terms.
    - `cases` is how many to make: 20 by default, and fewer for models of over 200 parameters.
    - `save` is the folder for a failure's reproducer: True for the temporary one, False for none.
    """
    subject = Subject(
        step, loglik, kinds, log_prior, fixed, claim, floors or {}, symmetries, q, sample, reference
    )
    seed = whole("seed", seed, 0)

    done: list[Examination] = []

    def examiner(case: Case, index: int) -> Examination:
        decided = sum("stationary" in each.passed for each in done)
        thrifty = cases is None and decided >= FEWEST and sum(each.calls for each in done) > CALLS
        # Shrinking must not lose the law that failed.
        thrifty = thrifty and not any(each.finding for each in done)
        rng = np.random.default_rng([seed, index, 1])
        done.append(examine(subject, case, rng, simulate=index < SIMULATED, search=not thrifty))
        return done[-1]

    found = examinations(make, examiner, None if cases is None else whole("cases", cases, 1), seed)
    finding, case = found[-1].finding, found[-1].case
    laws = {name: _result(subject, name, found) for name in LAWS}
    outcomes = {law.outcome for law in laws.values()}
    verdict: Verdict = "fail" if finding else "undecided" if "undecided" in outcomes else "pass"
    guesses: dict[str, set[str]] = {}
    for name, kinds_seen in (item for each in found for item in each.guessed.items()):
        guesses.setdefault(name, set()).update(kinds_seen)
    program = reproducer(subject, finding, case[1]) if finding else None
    return Report(
        verdict,
        laws,
        claim,
        seed,
        len(found),
        sum(each.calls for each in found),
        {name: summarised(seen) for name, seen in guesses.items() if seen},
        tuple(dict.fromkeys(note for each in found for note in each.notes))[:MOST_NOTES],
        finding,
        case if finding else None,
        program,
        write(program, None if save is True else save) if program and save else None,
    )


def _result(subject: Subject, law: str, found: list[Examination]) -> LawResult:
    if exemption := subject.exemption(law):
        return LawResult(law, "not applicable", reason=exemption)
    passed = sum(law in each.passed for each in found if not each.finding)
    reasons = Counter(each.undecided[law] for each in found if law in each.undecided)
    undecided = reasons.total()
    reason = reasons.most_common(1)[0][0] if reasons else ""
    if finding := found[-1].finding:
        if finding.law == law:
            return LawResult(law, "fail", passed, undecided, finding.headline)
        return LawResult(law, "undecided", passed, undecided, "the check stopped at the first failure")
    enough = passed >= max(math.ceil(DECIDED * (passed + undecided)), 1)
    return LawResult(law, "pass" if enough else "undecided", passed, undecided, reason)

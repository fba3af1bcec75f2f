"""Forward filtering and backward smoothing of a hidden chain, over a window of `n` steps.

`shares` comes in as log-densities, tiled as in `mixture`, and leaves as the states' posterior probabilities.
`starts` marks the first step of each sequence. Only the steps from `begin` to `end` are counted; the others
are a margin in which the recursions forget their guess at what lies outside the window.

Both kernels return the log-likelihood, the expected counts of first states and of transitions, and the
`seams`: for the steps before `begin` and before `end`, the log of the filtered law and the smoothed law.
"""

import math
from typing import Any

from emverify.compiled import kernel
from emverify.models.kernels.lanes import (
    exp,
    if_less,
    larger,
    load,
    load_short,
    log,
    repeat,
    repeat_short,
    store,
    total,
    zeros,
)
from emverify.models.kernels.vectors import SHORT, WIDTH
from emverify.numerics import Array

# Probabilities are raised to FLOOR rather than left to underflow. That can only overstate the posterior of
# the paths through them, so the result is exact if that posterior is negligible.
FLOOR, NEGLIGIBLE = 1e-280, 1e-18

BITS, LANE = SHORT.bit_length() - 1, SHORT - 1  # state i is lane i & LANE of vector i >> BITS

Smoothed = tuple[float, Array, Array, Array]


@kernel(nogil=True)
def smooth(shares: Array, starts: Any, initial: Array, transitions: Array, begin: int, end: int) -> Smoothed:
    """In scaled probabilities, `SHORT` states to a vector. If they fall short, the log-likelihood is NaN."""
    k, n = len(initial), len(starts)
    groups = (k + SHORT - 1) // SHORT
    onward, back, pairs = zeros(k, groups, SHORT), zeros(k, groups, SHORT), zeros(k, groups, SHORT)
    for i in range(k):
        for j in range(k):
            onward[i, j // SHORT, j % SHORT] = back[j, i // SHORT, i % SHORT] = transitions[i, j]
    filtered, predicted = zeros(len(shares) * WIDTH, groups, SHORT), zeros(n, groups, SHORT)
    sums, logs, scale = zeros(len(shares), WIDTH), zeros(len(shares), WIDTH), 1.0
    for t in range(len(shares)):
        rows = min(WIDTH, n - t * WIDTH)
        for r in range(rows):
            for c in range(k if starts[t * WIDTH + r] else 0):
                shares[t, c, r] += math.log(initial[c])
        top = repeat(-1e300)
        for c in range(k):
            top = larger(top, load(shares, t, c))
        for c in range(k):
            store(exp(load(shares, t, c) - top), shares, t, c)
            for r in range(WIDTH):
                filtered[t * WIDTH + r, c // SHORT, c % SHORT] = shares[t, c, r]
        for r in range(rows):
            step, mass = t * WIDTH + r, repeat_short(0.0)
            fresh = starts[step] or step == 0
            for g in range(groups):
                ahead = repeat_short(1.0 * fresh)
                for i in range(0 if fresh else k):
                    ahead += filtered[step - 1, i >> BITS, i & LANE] * load_short(onward, i, g)
                store(larger(ahead, FLOOR), predicted, step, g)
                joint = larger(ahead * load_short(filtered, step, g) * (1.0 if fresh else scale), FLOOR)
                store(joint, filtered, step, g)
                mass += joint
            sums[t, r] = total(mass)
            scale = 1 / sums[t, r]
        store(if_less(0.0, load(sums, t), top + log(load(sums, t)), 0.0), logs, t)
    seams, firsts, ratios, doubt = zeros(2, 2, k), zeros(k), zeros(2, groups, SHORT), repeat_short(0.0)
    for c in range(k):
        for side in range(begin == 0, 2):
            step = (end if side else begin) - 1
            seams[side, 0, c] = math.log(
                filtered[step, c // SHORT, c % SHORT] / sums[step // WIDTH, step % WIDTH]
            )
    for step in range(n - 1, -1, -1):
        last, later = step == n - 1 or starts[step + 1], (step + 1) & 1
        for g in range(groups):
            behind = repeat_short(1 / sums[step // WIDTH, step % WIDTH] if last else 0.0)
            for j in range(0 if last else k):
                behind += ratios[later, j >> BITS, j & LANE] * load_short(back, j, g)
            joint, ahead = load_short(filtered, step, g), load_short(predicted, step, g)
            kept = if_less(FLOOR, ahead, if_less(FLOOR, joint, joint, 0.0), 0.0)
            doubt += (joint - kept) * behind
            store(kept / ahead * behind, ratios, 1 - later, g)
            store(kept * behind, predicted, step, g)  # from here on, the smoothed law
        if not last and begin <= step + 1 < end:
            for g in range(groups):
                ratio = load_short(ratios, later, g)
                for i in range(k):
                    store(load_short(pairs, i, g) + filtered[step, i >> BITS, i & LANE] * ratio, pairs, i, g)
    loglik, counts = repeat(0.0), zeros(k, k)
    for t in range(begin // WIDTH, (end + WIDTH - 1) // WIDTH):
        loglik += load(logs, t)
        for c in range(k):
            store(repeat(0.0), shares, t, c)
            for r in range(min(WIDTH, n - t * WIDTH)):
                shares[t, c, r] = predicted[t * WIDTH + r, c // SHORT, c % SHORT]
        for r in range(min(WIDTH, n - t * WIDTH)):
            for c in range(k if starts[t * WIDTH + r] else 0):
                firsts[c] += shares[t, c, r]
    for i in range(k):
        seams[0, 1, i] = predicted[begin - 1, i // SHORT, i % SHORT]
        seams[1, 1, i] = predicted[end - 1, i // SHORT, i % SHORT]
        for j in range(k):
            counts[i, j] = transitions[i, j] * pairs[i, j // SHORT, j % SHORT]
    return total(loglik) if total(doubt) < NEGLIGIBLE else math.nan, firsts, counts, seams


@kernel(nogil=True)
def _log_sum(terms: Array) -> float:
    top, rest = -1e300, 0.0
    for term in terms:
        top = max(top, term)
    for term in terms:
        rest += math.exp(term - top) if not term - top < -50 else 0.0
    return top + math.log(rest)


@kernel(nogil=True)
def smooth_logs(
    shares: Array, starts: Any, initial: Array, transitions: Array, begin: int, end: int
) -> Smoothed:
    """In logarithms: slow, and right even when the data come to favour a path that was all but impossible."""
    k, n = len(initial), len(starts)
    moves, filtered, predicted, terms, loglik = zeros(k, k), zeros(n, k), zeros(n, k), zeros(k), 0.0
    for i in range(k):
        for j in range(k):
            moves[i, j] = math.log(transitions[i, j])
    for step in range(n):
        for j in range(k):
            if starts[step]:
                predicted[step, j] = math.log(initial[j])
            elif step:
                for i in range(k):
                    terms[i] = filtered[step - 1, i] + moves[i, j]
                predicted[step, j] = _log_sum(terms)
        for j in range(k):
            terms[j] = predicted[step, j] + shares[step // WIDTH, j, step % WIDTH]
        evidence = _log_sum(terms)
        loglik += evidence if begin <= step < end else 0.0
        for j in range(k):
            filtered[step, j] = terms[j] - evidence
    seams, firsts, counts = zeros(2, 2, k), zeros(k), zeros(k, k)
    for step in range(len(shares) * WIDTH - 1, -1, -1):
        last = step >= n - 1 or starts[step + 1]
        for i in range(k):
            smoothed = math.exp(filtered[step, i]) if last and step < n else 0.0
            for j in range(0 if last else k):
                later = shares[(step + 1) // WIDTH, j, (step + 1) % WIDTH]
                if later > 0:
                    pair = later * math.exp(filtered[step, i] + moves[i, j] - predicted[step + 1, j])
                    smoothed += pair
                    counts[i, j] += pair if begin <= step + 1 < end else 0.0
            shares[step // WIDTH, i, step % WIDTH] = smoothed
            if begin <= step < end and starts[step]:
                firsts[i] += smoothed
            if step == begin - 1 or step == end - 1:
                seams[int(step >= begin), 0, i], seams[int(step >= begin), 1, i] = filtered[step, i], smoothed
    return loglik, firsts, counts, seams

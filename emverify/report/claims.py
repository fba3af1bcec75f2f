"""The results of claim tests, and the claims themselves, as text and JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from emverify import theorems
from emverify.theorems.claim import Claim, Witness
from emverify.theorems.tally import Tally

FORMAT = 1
CERTIFIED = {"exact": "exact arithmetic", "ball": "ball arithmetic", "symbolic": "symbolic algebra"}


def merged(recorded: Iterable[Mapping[str, Any]]) -> list[Tally]:
    """One tally for each claim, over all its tests and shards, in the papers' order."""
    tallies: dict[str, Tally] = {}
    for fields in recorded:
        part = Tally(**fields)
        tallies.setdefault(part.id, Tally(part.id, part.status)).merge(part)
    order = {name: place for place, name in enumerate(theorems.claims())}
    return sorted(tallies.values(), key=lambda tally: order.get(tally.id, len(order)))


def table(tallies: Sequence[Tally]) -> str:
    """A margin is the share of a tolerance left unused: 1 is no error, and below 0 is a failure."""
    rows = [("claim", "status", "outcome", "cases", "non-vacuous", "undecided", "worst margin")]
    for t in tallies:
        margin = (
            "-"
            if t.worst_margin is None
            else format(t.worst_margin, ".4f" if t.worst_margin > -1e3 else ".1e")
        )
        rows.append((t.id, t.status, _shown(t), str(t.cases), str(t.nonvacuous), str(t.undecided), margin))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(f"{cell:{'<<<>>>>'[i]}{widths[i]}}" for i, cell in enumerate(row)) for row in rows]
    notes = [
        f"{t.id} is undecided: no case had {'; '.join(t.unreached)}"
        for t in tallies
        if t.outcome == "undecided"
    ]
    return "\n".join([*lines, "", *notes, summary(tallies)])


def summary(tallies: Sequence[Tally]) -> str:
    counts = Counter("not checkable" if _shown(t) == "-" else t.outcome for t in tallies)
    cases = sum(t.cases for t in tallies)
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    return f"Claims: {outcomes}; {cases:,} cases. A passing property is evidence, not proof."


def _shown(tally: Tally) -> str:
    return "-" if tally.status == "not-checkable" and tally.outcome == "confirmed" else tally.outcome


def as_json(tallies: Sequence[Tally], **settings: Any) -> dict[str, Any]:
    claims = []
    for tally in tallies:
        entry = {"outcome": tally.outcome, **vars(tally)}
        if tally.status == "not-checkable":
            entry["reason"] = theorems.find(tally.id).cannot
        claims.append(entry)
    return {"format": FORMAT, **settings, "claims": claims}


def describe(witness: Witness) -> str:
    """What a witness shows and, for a counterexample, what that rests on."""
    if witness.kind != "counterexample":
        return witness.text
    known = CERTIFIED.get(witness.certificate)
    basis = f"Certified in {known}." if known else f"Not certified: {witness.certificate.rstrip('.')}."
    return f"{witness.text} {basis}" + " It relies on ties in the M step." * witness.ties


def sections(claim: Claim) -> list[tuple[str, str]]:
    """All that is known of a claim, under headings."""
    fields = [
        ("Statement", claim.statement),
        ("Hypotheses", claim.hypotheses),
        ("Repair", claim.repair),
        ("Main results", claim.survives),
        ("The check shows", claim.establishes),
        ("It cannot show", claim.cannot),
        *((witness.kind.capitalize(), describe(witness)) for witness in claim.witnesses),
    ]
    return [(heading, text) for heading, text in fields if text]


def explanation(claim: Claim) -> str:
    paragraphs = [
        textwrap.fill(text, 100, initial_indent=f"  {heading:<17}", subsequent_indent=" " * 19)
        for heading, text in sections(claim)
    ]
    return "\n".join([f"{claim.id} ({claim.source}): {claim.status}", *paragraphs])

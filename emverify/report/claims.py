"""The results of claim tests, and the claims themselves, as text and JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from emverify import theorems
from emverify.theorems.claim import Claim, Witness
from emverify.theorems.tally import Tally

FORMAT = 1
WIDTH = 100
CERTIFIED = {"exact": "exact arithmetic", "ball": "ball arithmetic", "symbolic": "symbolic algebra"}


def merged(recorded: Iterable[Mapping[str, Any]]) -> list[Tally]:
    """One tally for each claim, over all its tests and shards, in the papers' order."""
    tallies: dict[str, Tally] = {}
    for fields in recorded:
        part = Tally(**fields)
        tallies.setdefault(part.id, Tally(part.id, part.status)).merge(part)
    order = {name: place for place, name in enumerate(theorems.claims())}
    return sorted(tallies.values(), key=lambda tally: order.get(tally.id, len(order)))


def table(tallies: Sequence[Tally], *, meanings: bool = False) -> str:
    """With `meanings`, a sentence for each claim says what its row comes to."""
    rows = [("claim", "status", "outcome", "cases", "non-vacuous", "undecided", "worst margin")]
    for t in tallies:
        margin = t.worst_margin
        shown = "-" if margin is None else format(margin, ".4f" if margin > -1e3 else ".1e")
        finding = "-" if t.finding == "not checkable" else t.finding
        rows.append((t.id, t.status, finding, str(t.cases), str(t.nonvacuous), str(t.undecided), shown))
    notes = [
        f"{t.id} is undecided, and needs more examples: {t.complaint}"
        for t in tallies
        if t.outcome == "undecided"
    ]
    notes += [_meaning(theorems.find(t.id)) for t in tallies if meanings and t.outcome == "confirmed"]
    return "\n".join(
        [
            _aligned(rows, "<<<>>>>"),
            "",
            *(textwrap.fill(n, WIDTH, subsequent_indent="  ") for n in notes),
            summary(tallies),
        ]
    )


def listing(claims: Sequence[Claim]) -> str:
    return _aligned([(claim.id, claim.status, claim.source) for claim in claims], "<<<")


def _aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    forms = [f"{side}{max(len(row[i]) for row in rows)}" for i, side in enumerate(sides)]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)


def _meaning(claim: Claim) -> str:
    return (
        f"{claim.id} ({claim.source}) "
        + {
            "holds": "held in every case that counted.",
            "corrected": f"needs a correction, and held with it. {claim.repair}",
            "false": f"is false as printed: its counterexample showed, and the repair held. {claim.repair}",
            "not-checkable": f"cannot be checked. {claim.cannot}",
        }[claim.status]
    )


def summary(tallies: Sequence[Tally]) -> str:
    counts = Counter(tally.finding for tally in tallies)
    findings = ", ".join(f"{count} {finding}" for finding, count in counts.most_common())
    caveat = " A passing property is evidence, not proof." if counts["confirmed"] else ""
    return f"Claims: {findings}; {sum(t.cases for t in tallies):,} cases.{caveat}"


def as_json(tallies: Sequence[Tally], **settings: Any) -> dict[str, Any]:
    claims = []
    for tally in tallies:
        reason = theorems.find(tally.id).cannot if tally.finding == "not checkable" else tally.complaint
        claims.append({"outcome": tally.outcome, **vars(tally)} | ({"reason": reason} if reason else {}))
    counts = Counter(tally.finding for tally in tallies)
    totals = {
        name.replace(" ", "-"): counts[name] for name in ("confirmed", "failed", "undecided", "not checkable")
    }
    return {"format": FORMAT, **settings, "totals": totals, "claims": claims}


def claims_as_json(claims: Sequence[Claim]) -> dict[str, Any]:
    entries = [{"id": c.id, "status": c.status, "source": c.source, "text": sections(c)} for c in claims]
    return {"format": FORMAT, "claims": entries}


def describe(witness: Witness) -> str:
    """What a witness shows and, for a counterexample, what that rests on."""
    if witness.kind != "counterexample":
        return witness.text
    ties = " It relies on ties in the M step." * witness.ties
    return f"{witness.text} Certified in {CERTIFIED[witness.certificate]}.{ties}"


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
        textwrap.fill(text, WIDTH, initial_indent=f"  {heading:<17}", subsequent_indent=" " * 19)
        for heading, text in sections(claim)
    ]
    return "\n".join([f"{claim.id} ({claim.source}): {claim.status}", *paragraphs])

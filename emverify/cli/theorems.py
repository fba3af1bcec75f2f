"""Check the papers' claims on generated problems."""

import argparse
import json
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="the claims to check (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="seed of the generated cases (default: 0)")
    parser.add_argument(
        "--examples", type=int, default=200, help="generated cases for each claim (default: 200)"
    )
    parser.add_argument("--deep", action="store_true", help="steer the cases towards small margins")
    parser.add_argument("--exact", action="store_true", help="only the checks in exact and ball arithmetic")
    parser.add_argument("--workers", type=int, help="processes to use (default: one for each core)")
    parser.add_argument("--explain", action="store_true", help="describe the claims, and run nothing")
    parser.add_argument("--list", action="store_true", help="list the claims, and run nothing")


def run(options: argparse.Namespace) -> tuple[int, Any]:
    from emverify import theorems
    from emverify.report import claims as report
    from emverify.validation import whole

    chosen = [theorems.find(name) for name in options.ids] or list(theorems.claims().values())
    if options.explain or options.list:
        print(_described(chosen, options))
        return 0, None
    from emverify.cli.checker import check_claims

    whole("--examples", options.examples, 1)
    whole("--workers", 1 if options.workers is None else options.workers, 1)
    tallies = check_claims(options)
    if options.json:
        print(json.dumps(report.as_json(tallies, seed=options.seed, examples=options.examples), indent=1))
    else:
        for tally in tallies:
            if tally.outcome == "failed":
                print(f"FAILED {tally.id}: {tally.failure or 'no case was non-vacuous'}\n")
        print(report.table(tallies))
    outcomes = {tally.outcome for tally in tallies}
    return 1 if "failed" in outcomes else 3 if "undecided" in outcomes else 0, tallies


def _described(chosen: list[Any], options: argparse.Namespace) -> str:
    from emverify.report import claims as report

    if options.json:
        entries = [
            {"id": c.id, "status": c.status, "source": c.source, "text": report.sections(c)} for c in chosen
        ]
        return json.dumps({"format": report.FORMAT, "claims": entries}, indent=1)
    if options.explain:
        return "\n\n".join(map(report.explanation, chosen))
    return "\n".join(f"{claim.id:<22}{claim.status:<15}{claim.source}" for claim in chosen)

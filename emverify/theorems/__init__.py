"""The claims of the two papers. Every `Claim` at the top level of a module in this package is one of them."""

import difflib
import pkgutil
from functools import cache
from importlib import import_module

from emverify.theorems.claim import Claim
from emverify.theorems.evidence import Evidence, Verdict, judge

__all__ = ["Claim", "Evidence", "Verdict", "claims", "find", "judge"]

# In the papers' order. Each part is a package: its docstring is its title, and its modules hold claims.
PARTS = (
    "background",
    "divergences",
    "abstract",
    "constrained",
    "geometry",
    "beyond",
    "examples",
    "note",
    "classical",
    "fitted",
    "certified",
)


@cache
def claims_of(part: str) -> dict[str, Claim]:
    """The claims of one part, by id, in the order of its modules' names and then of their definition."""
    package = import_module(f"{__name__}.{part}")
    modules = [import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]
    return {c.id: c for module in modules for c in vars(module).values() if isinstance(c, Claim)}


def claims() -> dict[str, Claim]:
    """Every claim, by id."""
    return {name: claim for part in PARTS for name, claim in claims_of(part).items()}


def find(name: str) -> Claim:
    """The claim with this id. An unknown id is an error that suggests near ones."""
    known = claims()
    if name not in known:
        near = difflib.get_close_matches(name.lower(), known, n=4, cutoff=0.5)
        hint = f"did you mean {', '.join(near)}?" if near else "`emverify theorems --list` shows them all"
        raise ValueError(f"no claim has the id {name!r}; {hint}")
    return known[name]

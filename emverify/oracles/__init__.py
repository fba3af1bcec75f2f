"""Independent answers to check the library against. Nothing here imports the rest of emverify."""

from emverify.oracles.laws import Law, Oracle, Term
from emverify.oracles.rules import atoms

__all__ = ["Law", "Oracle", "Term", "atoms"]

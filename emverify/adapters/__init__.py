"""Other libraries' EM as black boxes. Each library is optional, and is imported when it is asked for.

A module that is named after a library imports nothing of emverify, so that a reproducer can carry it along.
"""

from emverify.adapters.fitted import Fitted, from_fitted
from emverify.adapters.registry import LIBRARIES, Library, library

__all__ = ["LIBRARIES", "Fitted", "Library", "from_fitted", "library"]

"""Other libraries' EM as black boxes. Each library is optional, and is imported when it is asked for.

A module that is named after a library imports nothing of emverify, so that a reproducer can carry it along.
"""

from emverify.adapters.fitted import Fitted, from_fitted

__all__ = ["Fitted", "from_fitted"]

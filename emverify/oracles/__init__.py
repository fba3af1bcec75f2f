"""A second description of a family or a map, as weighted points, to check the library against.

Nothing here imports the rest of emverify.
"""

from emverify.oracles.given import law, oracle

__all__ = ["law", "oracle"]

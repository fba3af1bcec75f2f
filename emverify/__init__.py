"""The convergence theory of the EM algorithm, executable.

PYTEST_DONT_REWRITE: pytest warns about a plugin's package that is imported first, unless it finds this word.
"""

import lazy_loader

__version__ = "0.2.0"

# The stub beside this file lists the names. Each loads on first use, so that this import costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

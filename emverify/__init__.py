"""The convergence theory of the EM algorithm, executable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emverify.diagnosis import diagnose as diagnose
    from emverify.fitting import fit as fit
    from emverify.instances.case import Case as Case
    from emverify.laws import check as check
    from emverify.loop import Run as Run
    from emverify.methods.blackbox import BlackBox as BlackBox
    from emverify.methods.inexact import Inexact as Inexact
    from emverify.methods.logits import LogitProblem as LogitProblem
    from emverify.methods.problem import Problem as Problem
    from emverify.methods.projections import Geometry as Geometry
    from emverify.methods.proximal import Proximal as Proximal
    from emverify.methods.solve import solve as solve

__version__ = "0.1.0"

# Loaded on first use, so that importing emverify costs nothing.
_HOMES = {
    "BlackBox": "methods.blackbox",
    "Case": "instances.case",
    "Geometry": "methods.projections",
    "Inexact": "methods.inexact",
    "LogitProblem": "methods.logits",
    "Problem": "methods.problem",
    "Proximal": "methods.proximal",
    "Run": "loop",
    "check": "laws",
    "diagnose": "diagnosis",
    "fit": "fitting",
    "solve": "methods.solve",
}
_SUBMODULES = [
    "adapters",
    "channel",
    "constraints",
    "datasets",
    "diagnosis",
    "families",
    "fitting",
    "instances",
    "laws",
    "missing",
    "oracles",
    "regularizers",
    "models",
    "smooth",
    "strategies",
    "testing",
    "theorems",
    "ties",
]
_MODULES = {name: name for name in _SUBMODULES} | {"pages": "report.pages", "plots": "report.plots"}

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"emverify.{_MODULES[name]}")
    if name in _HOMES:
        value = globals()[name] = getattr(import_module(f"emverify.{_HOMES[name]}"), name)
        return value
    raise AttributeError(f"module 'emverify' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

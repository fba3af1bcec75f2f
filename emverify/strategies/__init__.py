"""Hypothesis strategies. What they draw is valid by construction, and shrinks to small integers."""

from importlib import import_module
from typing import Any

# Loaded on first use: the strategies for users' inputs must not pull in the solver.
_HOMES = {
    "constraint_sets": "exponential",
    "count_inputs": "inputs",
    "exact_cases": "exact",
    "minimal_families": "exponential",
    "missing_inputs": "inputs",
    "missing_maps": "exponential",
    "mixture_inputs": "inputs",
    "problems": "exponential",
    "problems_around": "exponential",
    "sequence_inputs": "inputs",
    "split_problems": "geometry",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

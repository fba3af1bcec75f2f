"""The code under test, with what its author declared about it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from emverify.coordinates import Kinds
from emverify.laws.findings import LAWS
from emverify.methods.blackbox import BlackBox

if TYPE_CHECKING:
    from emverify.laws.symmetries import Symmetry

_INEXACT = ("maximises", "jacobian")
WAIVED = {
    "em": (),
    "ascent": _INEXACT,
    "constrained": ("stationary", *_INEXACT),
    "heuristic": ("monotone", "stationary", *_INEXACT),
    "stochastic": ("repeatable", "monotone", "stationary", "symmetric", *_INEXACT),
}
_NEEDS = {
    "held": "fixed",
    "symmetric": "symmetries",
    "fisher": "q",
    "maximises": "q",
    "score": "sample",
    "reference": "reference",
}


@dataclass(frozen=True, eq=False)
class Subject:
    """See `check` for the fields."""

    step: Callable[[Any, Any], Any]
    loglik: Callable[[Any, Any], float]
    kinds: Kinds = None
    log_prior: Callable[[Any], float] | None = None
    fixed: Collection[str] | Mapping[str, Any] = ()
    claim: str = "ascent"
    floors: Mapping[str, float] = field(default_factory=dict)
    symmetries: Sequence["Symmetry"] = ()
    q: Callable[[Any, Any], Callable[[Any], float]] | None = None
    sample: Callable[[Any, Any, Any], Any] | None = None
    reference: Callable[[Any, Any], Any] | None = None

    def __post_init__(self) -> None:
        BlackBox(self.step, self.loglik, None, self.kinds)
        if self.claim not in tuple(WAIVED):
            raise ValueError(f"claim must be one of {', '.join(WAIVED)}, but it is {self.claim!r}")
        for name in ("log_prior", "q", "sample", "reference"):
            if not ((given := getattr(self, name)) is None or callable(given)):
                raise TypeError(f"{name} must be a function, but it is {given!r}")
        if not isinstance(self.fixed, Collection):
            raise TypeError(f"fixed must list names of blocks, but it is {self.fixed!r}")
        if not isinstance(self.floors, Mapping):
            raise TypeError(f"floors must map names of blocks to numbers, but it is {self.floors!r}")
        listed = self.symmetries if isinstance(self.symmetries, Sequence) else [None]
        if not all(hasattr(symmetry, "transform") for symmetry in listed):
            raise TypeError(f"symmetries must be a list such as [row_order()], but it is {self.symmetries!r}")

    @property
    def holds(self) -> Mapping[str, Any]:
        """For each block that is held, True or the mask of its held entries."""
        if isinstance(self.fixed, Mapping):
            return self.fixed
        return dict.fromkeys([self.fixed] if isinstance(self.fixed, str) else self.fixed, True)

    @property
    def objective_name(self) -> str:
        return "loglik + log_prior" if self.log_prior else "loglik"

    def exemption(self, law: str) -> str | None:
        """Why `law` does not apply, or None if it does."""
        needed = _NEEDS.get(law)
        if law in _INEXACT and self.claim == "ascent":
            return 'needs claim="em"' + (" and q=" if needed and not self.q else "")
        if needed and not (self.holds if needed == "fixed" else getattr(self, needed)):
            return f"needs {needed}="
        return f'waived by claim="{self.claim}"' if law in WAIVED[self.claim] else None

    @property
    def laws(self) -> list[str]:
        return [law for law in LAWS if not self.exemption(law)]

"""Strategies for exponential families, missing-data maps, constraint sets and whole problems."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from emverify import ties
from emverify.constraints import Constraint
from emverify.families import Family
from emverify.instances.case import Case
from emverify.methods.problem import Problem
from emverify.missing import Missing
from emverify.oracles.laws import Oracle
from emverify.strategies.dice import Dice
from emverify.strategies.recipes import MOST_DIMENSIONS, RECIPES, Built, Recipe, Spec
from emverify.strategies.sets import SET_KINDS, build_set
from emverify.validation import positive

FAMILIES = tuple(dict.fromkeys(recipe.family for recipe in RECIPES))
MAPS = tuple(dict.fromkeys(recipe.missing for recipe in RECIPES))
CONSTRAINTS = tuple(SET_KINDS)
CONVEX = ("none", "box", "affine", "ball", "polytope")
SOLVED_GLOBALLY = (*CONVEX, "points", "union", "curve")
DIMENSIONS = range(1, MOST_DIMENSIONS + 1)

Fibre = int | Literal["any", "positive", "partial", "full"]

# For each kind of family: its recipes, and for each dimension the fibre dimensions and constraint kinds.
Menu = list[list[tuple[Recipe, list[tuple[int, list[int], list[str]]]]]]


def problems(
    *,
    families: Collection[str] = FAMILIES,
    maps: Collection[str] = MAPS,
    constraints: Sequence[str] = SOLVED_GLOBALLY,
    dimensions: Collection[int] = DIMENSIONS,
    fibre_dimension: Fibre = "any",
) -> st.SearchStrategy[Case]:
    """Problems with a start and a second parameter. Every run from them is bounded and interior.

    `fibre_dimension` is the dimension m of V: a number, "positive", "partial" (0 < m < n), "full" or "any".
    About one problem in six is badly conditioned.
    """
    return _problems(_menu(families, maps, constraints, dimensions, fibre_dimension))


def problems_around(
    family: Family,
    missing: Missing,
    oracle: Callable[[], Oracle] | None = None,
    *,
    centre: Any,
    reach: Any,
    constraints: Sequence[str] = SOLVED_GLOBALLY,
) -> st.SearchStrategy[Case]:
    """Problems on a given family and map, with drawn constraint sets and starts within `centre ± reach`.

    That box must lie inside the domain. `oracle` builds the independent description that a new family
    or map needs.
    """
    require_names("constraints", constraints, CONSTRAINTS)
    kinds = [name for name in constraints if family.dimension >= SET_KINDS[name].least_dimension]
    built = Built(
        family, missing, family.point("centre", centre), positive("reach", reach, (family.dimension,))
    )
    return _around(built, kinds, oracle)


def missing_maps(
    *,
    families: Collection[str] = FAMILIES,
    maps: Collection[str] = MAPS,
    dimensions: Collection[int] = DIMENSIONS,
    fibre_dimension: Fibre = "any",
) -> st.SearchStrategy[tuple[Family, Missing]]:
    """Pairs of a minimal family and a map that fits it."""
    return _pairs(_menu(families, maps, ["box"], dimensions, fibre_dimension))


def minimal_families(
    *, kinds: Collection[str] = FAMILIES, dimensions: Collection[int] = DIMENSIONS
) -> st.SearchStrategy[Family]:
    return missing_maps(families=kinds, dimensions=dimensions).map(lambda pair: pair[0])


def constraint_sets(
    *, kinds: Sequence[str] = CONSTRAINTS, dimensions: Collection[int] = DIMENSIONS
) -> st.SearchStrategy[Constraint]:
    """Sets that are not empty. The bounded ones lie within the unit cube about the origin."""
    require_names("kinds", kinds, CONSTRAINTS)
    choices = [(kind, n) for kind in kinds for n in dimensions if n >= SET_KINDS[kind].least_dimension]
    if not choices:
        raise ValueError(f"no set of kinds {kinds} has one of the dimensions {dimensions}")
    return _sets(choices)


@st.composite
def _sets(draw: st.DrawFn, choices: list[tuple[str, int]]) -> Constraint:
    dice = Dice(draw)
    kind, n = dice.choice(choices)
    return build_set(kind, dice, np.zeros(n), np.ones(n))[0]


@st.composite
def _around(draw: st.DrawFn, built: Built, kinds: list[str], oracle: Callable[[], Oracle] | None) -> Case:
    return _case(Dice(draw), built, kinds, oracle)


@st.composite
def _pairs(draw: st.DrawFn, menu: Menu) -> tuple[Family, Missing]:
    built, _ = _build(Dice(draw), menu)
    return built.family, built.missing


@st.composite
def _problems(draw: st.DrawFn, menu: Menu) -> Case:
    dice = Dice(draw)
    return _case(dice, *_build(dice, menu))


def _case(dice: Dice, built: Built, kinds: list[str], oracle: Callable[[], Oracle] | None = None) -> Case:
    family, seen, centre, reach = built
    constraint, start = build_set(dice.choice(kinds), dice, centre, reach)
    options = {} if constraint.convex else dice.choice([{}, {"ties": ties.farthest}])
    other = centre + reach * dice.nonzero(4, len(centre)) / 4
    return Case(Problem(family, seen, constraint), start, options, other, oracle)


def _build(dice: Dice, menu: Menu) -> tuple[Built, list[str]]:
    recipe, sizes = dice.choice(dice.choice(menu))
    n, fibres, kinds = dice.choice(sizes)
    return recipe.build(dice, Spec(n, dice.choice(fibres), dice.count(1, 4), dice.count(0, 5) == 5)), kinds


def _menu(
    families: Collection[str],
    maps: Collection[str],
    sets: Sequence[str],
    dimensions: Collection[int],
    fibre: Fibre,
) -> Menu:
    require_names("families", families, FAMILIES)
    require_names("maps", maps, MAPS)
    require_names("constraints", sets, CONSTRAINTS)
    menu: dict[str, list[tuple[Recipe, list[tuple[int, list[int], list[str]]]]]] = {}
    for recipe in RECIPES:
        sizes = []
        for n in sorted(dimensions) if recipe.family in families and recipe.missing in maps else []:
            named = {"any": range(n + 1), "positive": range(1, n + 1), "partial": range(1, n), "full": [n]}
            wanted = named[fibre] if isinstance(fibre, str) and fibre in named else [fibre]
            fibres = [m for size, m in recipe.shapes if size == n and m in wanted]
            fitting = [name for name in sets if n >= SET_KINDS[name].least_dimension]
            fitting = [name for name in fitting if recipe.interior or SET_KINDS[name].bounded]
            if fibres and fitting:
                sizes.append((n, fibres, fitting))
        if sizes:
            menu.setdefault(recipe.family, []).append((recipe, sizes))
    if not menu:
        raise ValueError(
            f"no problem has one of the families {families}, maps {maps}, constraints {sets} and "
            f"dimensions {dimensions} with fibre_dimension {fibre!r}"
        )
    # Finite families have the richest geometry and the exact oracles, so they get a double share.
    return [recipes for name, recipes in menu.items() for _ in range(2 if name == "finite" else 1)]


def require_names(name: str, given: Collection[str], known: Sequence[str]) -> None:
    if isinstance(given, str) or not set(given) <= set(known):
        raise ValueError(f"{name} must be a list of names from {known}, but it is {given!r}")

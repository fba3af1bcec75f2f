"""What a column is, if no option says: data, surely not data, or too doubtful to guess."""

from typing import Any, NamedTuple

import numpy as np

from emverify._core.model_names import Role
from emverify._tables import names
from emverify._tables.cells import Cells
from emverify._tables.frequencies import frequency_columns
from emverify._tables.numerals import is_a_quantity
from emverify._tables.profiles import FEW, Profile, falls, fills_a_range, is_arranged, rises
from emverify._tables.shapes import is_uniform

MAX_FACTOR_LEVELS = 20  # of a covariate that becomes indicators without being asked for


class Guess(NamedTuple):
    """Why a column should not just be fitted."""

    why: str
    sure: bool = False
    """Whether it can be left out without asking."""
    option: str | None = None
    """An option that may be meant for it."""


MAY_BE_FREQUENCIES = Guess("it may be the frequency of each row", option="sample_weight")
MAY_BE_SEQUENCES = Guess("it may say which sequence each row belongs to", option="sequence")
NEWEST_FIRST = Guess("it only falls, as times do if the newest row is first. A chain is read from the top")
PATTERNS = {
    "serial": "its whole numbers run on without a tie, as row numbers do",
    "distinct": "its whole numbers hardly ever repeat, so it may be an identifier",
    "grouped": "its whole numbers repeat in a pattern, so it may identify groups of rows",
}


def guesses(columns: dict[Any, Cells], role: Role, open_options: set[str], lengths: Any) -> dict[Any, Guess]:
    """For each column that should not just be fitted.

    `open_options` are the model's that were not given. `lengths` are those of a chain's sequences, or None.
    """
    may_split = "sequence" in open_options
    may_weigh = "sample_weight" in open_options
    is_a_chain = may_split or lengths is not None
    found: dict[Any, Guess] = {}
    rest: dict[Any, Profile] = {}
    for name, cells in columns.items():
        profile = Profile.of(cells.numbers)
        if is_a_chain and len(columns) > 1 and _only_falls(cells, lengths):
            found[name] = NEWEST_FIRST
        elif guess := _by_itself(str(name), cells, profile, role):
            found[name] = MAY_BE_SEQUENCES if may_split and repeats(cells) else guess
        else:
            rest[name] = profile
    if len(rest) == 1 and role != "covariates":
        # There is nothing else to fit. With weights, even consecutive numbers are a table's values.
        [(name, profile)] = rest.items()
        if (may_weigh or may_split) and _numbers_the_rows(columns[name], profile):
            found[name] = Guess(PATTERNS["serial"])
        return found

    frequencies = frequency_columns(columns, rest, role) if rest and may_weigh else []
    for name in frequencies:
        found[name] = MAY_BE_FREQUENCIES
        rest.pop(name, None)
    all_coded = all(profile.coded for profile in rest.values())
    is_a_sample = is_a_chain or (may_weigh and not frequencies)
    for name, profile in rest.items():
        cells = columns[name]
        if is_a_chain and (guess := _in_a_chain(cells, profile, lengths, may_split)):
            found[name] = guess
        elif profile.pattern == "serial" and is_a_sample and role != "covariates":
            found[name] = Guess(PATTERNS["serial"], sure=True)
        elif guess := _among_others(str(name), cells, profile, role, all_coded):
            labels_rows = may_split and profile.whole and repeats(cells)
            found[name] = guess._replace(option="sequence") if labels_rows else guess
    return found


def repeats(cells: Cells) -> bool:
    """Whether a column has no gap, and several values that occur at least twice on average."""
    codes = cells.codes()
    return bool(codes.min() >= 0 and 1 < len(np.unique(codes)) <= len(codes) / 2)


def _only_falls(cells: Cells, lengths: Any) -> bool:
    is_all_text = len(cells.rows) == len(cells.numbers)
    return falls(cells.texts if is_all_text else cells.numbers, lengths)


def _numbers_the_rows(cells: Cells, profile: Profile) -> bool:
    return profile.pattern == "serial" or bool(profile.pattern and fills_a_range(cells.numbers))


def _in_a_chain(cells: Cells, profile: Profile, lengths: Any, may_split: bool) -> Guess | None:
    if rises(cells.numbers, lengths):
        return Guess("it only rises, as times do", sure=bool(profile.pattern) or profile.evenly_spaced)
    if may_split and profile.whole and (is_arranged(cells.numbers) or is_uniform(cells.numbers)):
        return MAY_BE_SEQUENCES
    return None


def _by_itself(name: str, cells: Cells, profile: Profile, role: Role) -> Guess | None:
    """From what one column shows alone."""
    rows, texts = len(cells.numbers), len(cells.words)
    if not (texts or profile.levels) and cells.gaps == rows:
        return Guess("it is empty", sure=True)
    if names.IDENTIFIER.fullmatch(name):
        if texts and profile.levels > FEW and cells.rows[0] == rows - len(cells.rows):
            below = f"below its numbers stands {cells.texts[0]!r:.40}"
            return Guess(f"{below}. If such rows are summaries, delete them")
        why = "its name is that of an identifier" if name else "it has no name"
        return Guess(why, sure=profile.whole or not profile.levels)
    if profile.pattern and names.ROW_NUMBER.fullmatch(name) and fills_a_range(cells.numbers):
        return Guess("it numbers the rows", sure=True)
    if role == "answers":
        return _as_answers(name, cells, profile)
    if texts and not profile.levels:
        return _as_text(cells, role)
    if role == "measurements" and profile.coded and names.CLASS_LABEL.fullmatch(name):
        return Guess("its name and its few values are those of a label", sure=True)
    return None


def _as_answers(name: str, cells: Cells, profile: Profile) -> Guess | None:
    texts = len(cells.words)
    if texts == 1 and not profile.levels:
        return Guess("it holds the same text throughout", sure=True)
    if texts > max(FEW, len(cells.rows) / 2):
        return Guess("most of its values are different", sure=True)
    if texts and texts + profile.levels > FEW + 1:
        return Guess(f"its {texts + profile.levels} different values are many for an item")
    return Guess("it may be a known class, and no item") if names.CLASS_LABEL.fullmatch(name) else None


def _as_text(cells: Cells, role: Role) -> Guess | None:
    texts = len(cells.words)
    option = "categorical" if role == "covariates" else None
    if is_a_quantity(example := cells.texts[0]) and cells.categories is None:
        why = f"it holds text such as {example!r}. If that is meant as a number, write the number alone"
        return Guess(why, option=option)
    if role != "covariates" or not 1 < texts <= len(cells.numbers) / 2:
        return Guess("it holds text", sure=True)
    if texts > MAX_FACTOR_LEVELS:
        return Guess(f"its {texts} labels would need a coefficient each", option=option)
    return None


def _among_others(name: str, cells: Cells, profile: Profile, role: Role, all_coded: bool) -> Guess | None:
    """A doubt that matters only where there are other columns to fit."""
    if role == "covariates" and cells.categories is not None:
        return None
    if profile.pattern:
        return Guess(PATTERNS[profile.pattern])
    if role == "answers":  # a scale from 0 to 10 is still an item
        many = profile.levels > FEW + 1
        return Guess(f"its {profile.levels} different values are many for an item") if many else None
    patterns = names.CLASS_LABEL, names.CODE_OR_DATE, names.ROW_NUMBER
    named = profile.whole and any(pattern.fullmatch(name) for pattern in patterns)
    if role == "covariates":  # two labels are a fair covariate, and so is a date
        labels = named and profile.levels > 2 and not names.ORDERED.fullmatch(name)
        return (
            Guess("its values may be labels, which have no order", option="categorical") if labels else None
        )
    if named:
        return Guess("its name is that of a label or a date")
    if profile.evenly_spaced and profile.levels > FEW:
        return Guess("it moves in even steps, as times do")
    # Small counts have few values too, but more than two, and zero among them.
    countable = role == "counts" and profile.levels > 2 and not profile.minimum
    return Guess("its few values may be labels") if profile.coded and not (all_coded or countable) else None

"""Which columns are fitted. Where a guess could be wrong, the user is asked."""

from typing import Any

from emverify._core.errors import InputError
from emverify._core.model_names import Role
from emverify._tables.columns import abridged
from emverify._tables.errors import Option, TableError
from emverify._tables.roles import Guess, guesses
from emverify._tables.sources import source_columns
from emverify._tables.table import Table

MAX_EXPLAINED = 5  # columns in one message
MEANINGS = {"sample_weight": "holds frequencies", "sequence": "names the sequences"}


def choose(
    table: Table,
    role: Role,
    open_options: set[str],
    *,
    columns: Any = None,
    ignore: Any = (),
    categorical: tuple[Any, ...] = (),
    lengths: Any = None,
) -> list[Any]:
    """The `columns`, or else those that can be data, of all that have no other role."""
    ignored = table.take_all("ignore", ignore)
    if columns is not None:
        chosen = table.take_all("columns", columns)
        if not chosen and role != "covariates":
            raise InputError("must name at least one column", "columns")
        return chosen
    free = {name: cells for name, cells in table.columns.items() if name not in table.taken}
    undeclared = {name: cells for name, cells in free.items() if name not in categorical}
    sources = source_columns(undeclared, table.given) if len(free) > 1 or role == "covariates" else {}
    others = {name: cells for name, cells in undeclared.items() if name not in sources}
    found = sources | guesses(others, role, open_options, lengths)
    if not any(isinstance(name, str) for name in table.columns):  # an array holds what its maker chose
        table.notes += [f"Column {name} is fitted, though {guess.why}." for name, guess in found.items()]
        return list(free)
    left_out = {name: guess.why for name, guess in found.items() if guess.sure}
    kept = [name for name in free if name not in left_out]
    if doubtful := {name: guess for name, guess in found.items() if not guess.sure}:
        fittable = [name for name in kept if role in ("answers", "covariates") or free[name].numeric]
        raise _question(doubtful, fittable, ignored, categorical)
    if not kept and role != "covariates":
        reasons = "".join(f"; {name!r}: {why}" for name, why in list(left_out.items())[:MAX_EXPLAINED])
        raise InputError(f"no column of the data is left to fit{reasons}. Name the columns, or the separator")
    table.notes += [f"Column {name!r} is left out, since {why}." for name, why in left_out.items()]
    return kept


def _question(
    doubtful: dict[Any, Guess], fittable: list[Any], ignored: list[Any], categorical: tuple[Any, ...]
) -> TableError:
    explained = dict(list(doubtful.items())[:MAX_EXPLAINED])
    lines = ["it is not clear which columns of the data to fit."]
    lines += [f"  Column {name!r}: {guess.why}." for name, guess in explained.items()]
    options = [
        Option(f"If {name!r} {MEANINGS[guess.option]}", **{guess.option: name})
        for name, guess in explained.items()
        if guess.option in MEANINGS
    ]
    if labels := [name for name, guess in doubtful.items() if guess.option == "categorical"]:
        options.append(
            Option(f"To fit each level of {abridged(labels)}", categorical=[*categorical, *labels])
        )
    spare = [name for name, guess in doubtful.items() if not guess.option] or list(doubtful)
    options.append(Option(f"To leave out {abridged(spare)}", ignore=[*ignored, *spare]))
    if doubtful.keys() & fittable:
        options.append(Option("To fit the columns as they are", columns=fittable))
    return TableError("\n".join(lines), column=next(iter(doubtful)), suggestions=options)

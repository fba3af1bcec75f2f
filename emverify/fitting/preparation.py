"""From a model's name, a table and options to the model."""

import inspect
from dataclasses import dataclass, fields, replace
from typing import Any

from emverify import models
from emverify._core.errors import InputError
from emverify._core.model_names import MODELS
from emverify._core.validation import check_bool, check_choice
from emverify._tables import factors
from emverify._tables.answers import answers, with_truth
from emverify._tables.choosing import choose
from emverify._tables.columns import Column
from emverify._tables.frequencies import scaled_weights
from emverify._tables.gaps import check_codes, complete_numbers
from emverify._tables.options import Reading
from emverify._tables.reading import as_table
from emverify._tables.sequences import sequences_of
from emverify._tables.table import Table
from emverify.fitting.censoring import check_censoring, events, numeric_option
from emverify.fitting.specification import Specification

READING = {field.name for field in fields(Reading)}
OPTION_NAMES = {"x": "data", "y": "response", "states": "components", "lengths": "sequence"}
"""What `fit` calls the arguments of the models' classes, where it differs."""
PASSED_ON = ("variance_floor", "fixed", "side", "left_at", "right_at", "intercept")


@dataclass(frozen=True)
class Prepared:
    """A model that lacks only its number of components, if it has any."""

    model_class: Any
    arguments: dict[str, Any]
    specification: Specification
    notes: list[str]

    @property
    def size_argument(self) -> str | None:
        """The class's word for its number of components."""
        parameters = inspect.signature(self.model_class).parameters
        return next((name for name in ("components", "states") if name in parameters), None)

    def build(self, components: int | None = None, covariance: str | None = None) -> Any:
        arguments = dict(self.arguments)
        if self.size_argument:
            arguments[self.size_argument] = components
        if covariance is not None:
            arguments["covariance"] = covariance
        try:
            return self.model_class(**arguments)
        except InputError as error:
            error.argument = OPTION_NAMES.get(error.argument or "", error.argument)
            error.suggestions = [
                {OPTION_NAMES.get(name, name): value for name, value in suggestion.items()}
                for suggestion in error.suggestions
            ]
            raise

    def specify(self, model: Any) -> Specification:
        """With what the model settles, once it is built."""
        built = Specification.of_model(model)
        assert built is not None
        return replace(
            self.specification,
            levels=self.specification.levels or built.levels,
            covariance=built.covariance,
            side=self.arguments.get("side", "right"),
            left_at=built.left_at,
            right_at=built.right_at,
        )


def prepare(name: str, data: Any, options: dict[str, Any], *, choosing: bool = False) -> Prepared:
    """Read the data, and give each column its role. `choosing` says that BIC will compare models."""
    entry = MODELS[check_choice("model", name, MODELS)]
    model_class = getattr(models, entry.class_name)
    accepted = _accepted_options(model_class, entry.role)
    for option in options:
        if option not in accepted:
            raise InputError(f"does not apply to {name}", option)
    if data is None:
        raise InputError("must be given with the name of a model", "data")
    table = as_table("data", data, Reading(**{o: value for o, value in options.items() if o in READING}))
    table.set_missing(options.get("missing", ()))

    arguments = {option: options[option] for option in PASSED_ON if option in options}
    recorded: dict[str, Any] = {"unknown": []}
    if entry.role == "covariates":
        check_censoring(name, table, options, accepted)
        _take_response(table, options, arguments, recorded)
    if "sample_weight" in options:
        weights, _ = numeric_option(table, "sample_weight", options["sample_weight"])
        choosing = choosing and "components" in accepted
        scaled = scaled_weights(weights, options.get("observations"), choosing, table.notes)
        arguments["sample_weight"] = [scaled]
    elif "observations" in options:
        raise InputError("is the total of the weights, but there are none", "observations")
    if "sequence" in options:
        table = _take_sequences(table, options["sequence"], arguments, recorded)

    declared = factors.declared_factors(table, options.get("categorical", ()))
    if entry.role == "covariates":
        for column in table.columns.keys() - declared.keys():
            table.columns[column] = with_truth(table.columns[column])
    columns = choose(
        table,
        entry.role,
        accepted - options.keys(),
        columns=options.get("columns"),
        ignore=options.get("ignore", ()),
        categorical=tuple(declared),
        lengths=arguments.get("lengths"),
    )
    response = [] if recorded.get("response") is None else [recorded["response"]]
    check_codes(table, dict.fromkeys(response + columns), answers=entry.role == "answers")
    exact = check_bool("exact_answers", options.get("exact_answers", False))
    levels = _factor_levels(table, columns, declared, exact) if entry.role == "covariates" else {}
    measured = [] if entry.role == "answers" else [each for each in columns if str(each) not in levels]
    specification = Specification(
        name,
        columns,
        positions=None if table.named else list(table.columns),
        levels=levels,
        intercept=check_bool("intercept", options.get("intercept", True)),
        missing=table.missing,
        ranges={str(each): table.columns[each].extremes for each in measured},
        exact_answers=exact,
        **recorded,
    )
    x = [column for each in columns for column in _model_columns(table, each, specification)]
    return Prepared(model_class, arguments | {"x": x or None}, specification, table.notes)


def _accepted_options(model_class: Any, role: str) -> set[str]:
    accepted = {OPTION_NAMES.get(name, name) for name in inspect.signature(model_class).parameters}
    accepted |= {"columns", "ignore", "missing", *READING}
    if "sample_weight" in accepted:
        accepted.add("observations")
    if role == "covariates":
        accepted |= {"censored", "categorical", "exact_answers"}
    if role == "answers":
        accepted.add("exact_answers")
    return accepted


def _take_response(
    table: Table, options: dict[str, Any], arguments: dict[str, Any], recorded: dict[str, Any]
) -> None:
    response, recorded["response"] = numeric_option(table, "response", options["response"])
    arguments["y"] = [response]
    for option in options.keys() & {"event", "censored"}:
        observed, recorded["status"] = events(table, option, options[option])
        arguments["event"] = [observed]
        if recorded["status"] is None:
            recorded["unknown"].append("event")


def _take_sequences(table: Table, given: Any, arguments: dict[str, Any], recorded: dict[str, Any]) -> Table:
    arguments["lengths"], order, recorded["sequence"] = sequences_of(table, given)
    if recorded["sequence"] is None:
        recorded["unknown"].append("sequence")
    if order is None:
        return table
    table.notes.append(
        f"The rows of {len(arguments['lengths']):,} sequences are interleaved, and are regrouped."
    )
    return table.selected(order)


def _factor_levels(
    table: Table, covariates: list[Any], declared: dict[Any, Any], exact: bool
) -> dict[str, list[Any]]:
    """Those of each categorical covariate. `declared` has the reference levels that the user chose."""
    return {
        str(name): factors.factor_levels(table, name, declared.get(name), exact=exact)
        for name in covariates
        if name in declared or factors.is_a_factor(table, name)
    }


def _model_columns(table: Table, name: Any, specification: Specification) -> list[Column]:
    """What the model is given for one of the table's columns."""
    exact = specification.exact_answers
    if specification.role == "answers":
        return [table.column(name, answers(table, name, exact=exact))]
    if levels := specification.levels.get(str(name)):
        if first := specification.first_level(name):
            table.notes.append(f"Column {name!r} is categorical, with the reference level {levels[0]!r}.")
        return factors.indicators(table, name, levels, first=first, exact=exact)
    allows_gaps = specification.model == "missing-normal"
    return [table.column(name, table.numbers(name) if allows_gaps else complete_numbers(table, name))]

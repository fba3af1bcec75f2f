"""Which columns are fitted, and which values are taken as they stand."""

import numpy as np
import pytest

from emverify import datasets, fit
from emverify.fitting.preparation import prepare

N = 120
ROWS, RNG = np.arange(N), np.random.default_rng(0)
NOISE = RNG.normal(size=(3, N))
TABLES = {
    "gaussian-mixture": {"a": NOISE[0], "b": NOISE[1]},
    "poisson-mixture": {"a": RNG.poisson(2, N), "b": RNG.poisson(9, N)},
    "latent-class": {"a": RNG.choice(["yes", "no"], N), "b": RNG.integers(1, 4, N)},
    "censored-normal": {"y": NOISE[2], "a": NOISE[0], "b": NOISE[1]},
}
TABLES |= {"gaussian-hmm": TABLES["gaussian-mixture"], "poisson-hmm": TABLES["poisson-mixture"]}
LETTERS = np.array(["north", "south", "east"])


def prepared(model, name, values, **options):
    censoring = {"response": "y", "left_at": 0} if model == "censored-normal" else {}
    return prepare(model, {name: values} | TABLES[model], censoring | options)


def fitted(found):
    return {column.name: column.values for column in found.arguments["x"]}


def named(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize("model", TABLES)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", ROWS),
        ("patient_id", ROWS * 37 % 1009),
        ("PatientID", ROWS + 1000),
        ("Unnamed: 0", ROWS**2 % 997),
        ("No.", ROWS + 1),
        ("name", np.char.add("P", ROWS.astype(str))),
        ("when", np.datetime64("2020-01-01") + ROWS),
        ("blank", np.full(N, np.nan)),
        ("remark", np.repeat("checked", N)),
    ],
    ids=named,
)
def test_what_is_surely_no_data_is_left_out_with_a_note(model, name, values):
    found = prepared(model, name, values)
    assert list(fitted(found)) == ["a", "b"]
    assert [f"{name!r} is left out" in note for note in found.notes] == [True]


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        ("gaussian-mixture", "class", ROWS % 3),
        ("gaussian-mixture", "site", LETTERS[ROWS // 40]),
        ("poisson-hmm", "year", ROWS + 1900),
        ("gaussian-hmm", "time", ROWS / 2),
        ("latent-class", "email", np.where(ROWS % 3, "", np.char.add(ROWS.astype(str), "@example.org"))),
    ],
    ids=named,
)
def test_labels_and_times_are_left_out_where_the_model_has_no_use_for_them(model, name, values):
    assert list(fitted(prepared(model, name, values))) == ["a", "b"]


@pytest.mark.parametrize(
    ("model", "name", "values", "hint"),
    [
        ("gaussian-mixture", "k", np.cumsum(ROWS % 3 + 2), "hardly ever repeat"),
        ("gaussian-mixture", "time", ROWS % 30 / 2, "even steps"),
        ("gaussian-hmm", "time", np.cumsum(NOISE[2] ** 2), "only rises"),
        ("gaussian-hmm", "time", -np.cumsum(NOISE[2] ** 2), "newest row is first"),
        ("poisson-hmm", "year", 2020 - ROWS, "newest row is first"),
        ("gaussian-mixture", "time", -ROWS / 4, "even steps"),
        ("latent-class", "when", np.datetime64("2020-01-01") + ROWS % 28, "28 different values"),
        ("gaussian-mixture", "kind", ROWS % 3, "may be labels"),
        ("gaussian-mixture", "Day", ROWS**2 % 31, "name is that of a label"),
        ("gaussian-mixture", "target", ROWS**2 % 97, "name is that of a label"),
        ("gaussian-mixture", "ID", NOISE[2], "identifier"),
        ("gaussian-mixture", "freq", ROWS**2 % 97, "sample_weight="),
        ("poisson-mixture", "arm", ROWS % 2, "may be labels"),
        ("poisson-mixture", "obs", ROWS**2 % 13, "name is that of a label"),
        ("latent-class", "class", LETTERS[ROWS % 3], "may be a known class"),
        ("latent-class", "age", RNG.integers(20, 40, N), "20 different values"),
        ("latent-class", "n", ROWS % 4, "sample_weight="),
        ("censored-normal", "dose", ROWS, "as row numbers do"),
        ("censored-normal", "group", ROWS % 3, "no order"),
        ("gaussian-hmm", "subject", ROWS // 40, "sequence="),
    ],
    ids=named,
)
def test_a_doubtful_column_is_refused_until_an_option_settles_it(model, name, values, hint):
    with pytest.raises(ValueError, match=hint) as refusal:
        prepared(model, name, values)
    assert {"ignore": [name]} in refusal.value.suggestions
    assert {"columns": [name, "a", "b"]} in refusal.value.suggestions
    assert list(fitted(prepared(model, name, values, ignore=name))) == ["a", "b"]
    assert list(fitted(prepared(model, name, values, columns=f"{name},a,b"))) == [name, "a", "b"]


@pytest.mark.parametrize(
    ("model", "name", "values", "message"),
    [
        ("gaussian-mixture", "id", np.array([*ROWS[1:], "Mittel"], dtype=object), "summaries"),
        ("gaussian-mixture", "mass", np.char.add(ROWS.astype(str), " kg"), "meant as a number"),
        ("gaussian-mixture", "lead", np.where(ROWS % 9, "n.d.", "0.7"), "must hold numbers"),
        ("gaussian-mixture", "lead", np.where(ROWS % 9, "0.7", "<0.5"), "censored value"),
        ("poisson-hmm", "when", np.datetime64("2020-01-01") - ROWS, "newest row is first"),
        ("poisson-hmm", "site", LETTERS[ROWS // 40], "sequence="),
    ],
    ids=named,
)
def test_text_that_may_matter_is_not_dropped(model, name, values, message):
    with pytest.raises(ValueError, match=message):
        prepared(model, name, values)


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        *(("gaussian-mixture", name, NOISE[2]) for name in ("humid", "heat index", "NO", "target")),
        ("gaussian-mixture", "weight", 50 + ROWS**2 % 47),
        ("gaussian-mixture", "income_per_month", ROWS**2 % 47),
        ("poisson-mixture", "visits", ROWS % 4),
        ("censored-normal", "group", ROWS % 2),
        ("censored-normal", "treated", np.where(ROWS % 2, "TRUE", "FALSE")),
    ],
    ids=named,
)
def test_innocent_columns_are_fitted(model, name, values):
    found = prepared(model, name, values)
    assert (list(fitted(found)), found.notes) == ([name, "a", "b"], [])


@pytest.mark.parametrize("model", ["poisson-mixture", "gaussian-mixture", "missing-normal", "latent-class"])
def test_a_frequency_table_needs_its_weights(model):
    with pytest.raises(ValueError, match="sample_weight='days'"):
        fit(model, datasets.path("hasselblad"))


def test_a_row_number_is_not_fitted_for_want_of_anything_else():
    with pytest.raises(ValueError, match="'k': its whole numbers run on"):
        fit("missing-normal", {"k": ROWS, "site": LETTERS[ROWS % 3]})


def test_all_of_an_array_is_fitted():
    found = prepare("missing-normal", np.c_[ROWS, NOISE[0]], {})
    assert (list(fitted(found)), "row numbers" in found.notes[0]) == ([0, 1], True)


@pytest.mark.parametrize("code", [-999, -99, 9999])
def test_a_code_for_a_missing_value_is_not_fitted_unasked(code):
    data = datasets.load("airquality")
    coded = {name: np.nan_to_num(values, nan=code) for name, values in data.items()}
    with pytest.raises(ValueError, match=f"{code} in column .* may stand for a missing value"):
        fit("missing-normal", coded)
    assert fit("missing-normal", coded, missing=code).loglik == fit("missing-normal", data).loglik
    assert (fitted(prepare("missing-normal", coded, {"missing": "NA"}))["Ozone"] == code).any()


def test_each_code_is_asked_about_and_can_be_kept_to_its_column():
    data = {"kg": 60.0 + ROWS**2 % 47, "score": np.r_[998, 999, -99, 20 + NOISE[0, 3:]]}
    data["kg"][5] = 99
    codes = ["score=-99", "score=998", "score=999"]
    with pytest.raises(ValueError, match="-99 in column 'score'") as refusal:
        prepare("missing-normal", data, {})
    assert refusal.value.suggestions[0] == {"missing": codes}
    found = prepare("missing-normal", data, {"missing": [*codes, "score=99"]})
    assert [int(np.isnan(column).sum()) for column in fitted(found).values()] == [0, 3]
    assert found.notes == ["Cells with a code for a missing value: 3 in column 'score'."]


def test_times_that_start_again_in_each_sequence_are_left_out():
    data = {"subject": ROWS // 30, "time": ROWS % 30, "y": NOISE[0]}
    assert list(fitted(prepare("gaussian-hmm", data, {"sequence": "subject"}))) == ["y"]


def answers(usual, *odd, **options):
    column = np.array([*odd, *np.resize(np.array(usual, dtype=object), N - len(odd))], dtype=object)
    return set(fitted(prepared("latent-class", "q", column, **options))["q"].tolist())


def test_letter_case_does_not_make_an_answer():
    assert answers(["Yes", "No"], "yes", "YES", "no.", " No") == {"Yes", "No"}
    assert answers(["Yes", "No"], "yes", exact_answers=True) == {"Yes", "No", "yes"}


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (["yes", "no"], "yse"),
        (["yes", "no"], "y"),
        (["agree", "disagree"], "agre"),
        ([1, 2], "l"),
        (["AA", "Aa"], "aa"),
    ],
)
def test_a_typing_error_is_refused(usual, odd):
    with pytest.raises(ValueError, match="may be a typing error"):
        answers(usual, odd)
    assert answers(usual, odd, exact_answers=True) == {*usual, odd}


@pytest.mark.parametrize(
    ("usual", "odd"),
    [(["agree", "neutral"], "disagree"), (["male"], "female"), (["type 1"], "type 2"), (["A", "B"], "C")],
)
def test_a_rare_answer_is_no_typing_error(usual, odd):
    assert answers(usual, odd) == {*usual, odd}


def test_a_column_named_censored_is_not_taken_for_events():
    data = datasets.load("gehan_6mp")
    flipped = {"time": data["time"], "censored": np.where(data["relapsed"], "no", "yes")}
    with pytest.raises(ValueError, match="named for the opposite"):
        fit("censored-exponential", flipped, response="time", event="censored")
    found = fit("censored-exponential", flipped, response="time", censored="censored")
    assert found.loglik == pytest.approx(-42.174880)


IDENTIFIERS = {
    "drawn": RNG.choice(900_000, N, replace=False) + 100_000,
    "with a duplicate": np.r_[7, 7, RNG.choice(10**7, N - 2, replace=False)],
    "with duplicated rows": np.r_[ROWS[:100], ROWS[:100:5]] + 700,
    "drawn, with duplicated rows": np.resize(np.random.default_rng(1).choice(9000, 100, replace=False), N),
    "by site": 1000 * (ROWS // 10) + 3 * (ROWS % 10),
    "three visits each": 500 + ROWS // 3,
    "interleaved": 500 + ROWS % 20,
    "uneven visits": np.sort(RNG.integers(1, 30, N)),
    "shuffled visits": RNG.choice(RNG.choice(10**6, 25, replace=False), N),
}


@pytest.mark.parametrize("model", TABLES)
@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_an_identifier_is_known_by_its_values(model, kind):
    try:
        found = prepared(model, "xq", IDENTIFIERS[kind])
    except ValueError as refusal:
        found = prepared(model, "xq", IDENTIFIERS[kind], **refusal.suggestions[-2])
    assert list(fitted(found)) == ["a", "b"]


@pytest.mark.parametrize("values", [ROWS + 1900, RNG.permutation(N), np.cumsum(ROWS % 3 + 1)])
def test_whole_numbers_too_dense_to_have_no_tie_by_chance_are_left_out(values):
    found = prepared("gaussian-mixture", "xq", values)
    assert (list(fitted(found)), "'xq' is left out" in found.notes[0]) == (["a", "b"], True)


@pytest.mark.parametrize(
    "values", [RNG.normal(3400, 500, N), RNG.lognormal(11, 0.7, N), RNG.normal(3e5 + 5e5 * (ROWS % 2), 5e4)]
)
def test_whole_measurements_that_hardly_tie_are_known_by_their_shape(values):
    for column in values.round(), np.sort(values.round()):
        assert list(fitted(prepared("gaussian-mixture", "xq", column))) == ["xq", "a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", ROWS % 2),
        ("xq", ROWS % 3),
        ("xq", RNG.integers(12, size=N)),
        ("xq", LETTERS[RNG.integers(3, size=N)]),
    ],
)
def test_interleaved_sequences_are_not_taken_for_one(name, values):
    with pytest.raises(ValueError, match="which sequence each row belongs to") as refusal:
        prepared("poisson-hmm", name, values)
    found = prepared("poisson-hmm", name, values, **refusal.value.suggestions[0])
    first = TABLES["poisson-hmm"]["a"][values == values[0]]
    assert fitted(found)["a"][: found.arguments["lengths"][0]].tolist() == first.tolist()


PATTERNS = np.indices((2, 2, 2, 2)).reshape(4, -1)


@pytest.mark.parametrize(
    ("model", "others", "counts"),
    [
        ("latent-class", PATTERNS, [1, 2, 3, 2] * 4),
        ("latent-class", PATTERNS[:, 3:12], [31, 2, 1, 1, 9, 2, 1, 4, 77]),
        ("latent-class", PATTERNS, np.full(16, 1 / 16)),
        ("poisson-mixture", [[2, 1, 3, 0, 4, 6]], [40, 31, 17, 9, 9, 1]),
        ("poisson-mixture", np.indices((5, 4)).reshape(2, -1), RNG.poisson(9, 20)),
        ("gaussian-mixture", [np.arange(40) / 4], RNG.poisson(9, 40)),
    ],
)
def test_frequencies_are_known_by_the_rows_beside_them(model, others, counts):
    data = dict(zip("abcd", others, strict=False))
    for table in data | {"xq": counts}, {"xq": counts} | data:
        with pytest.raises(ValueError, match="sample_weight='xq'"):
            prepare(model, table, {})


TIMES, STATUS = RNG.exponential(size=N), RNG.integers(0, 3, N)


@pytest.mark.parametrize(
    ("model", "column", "option", "values"),
    [
        ("censored-normal", TIMES, "response", TIMES),
        ("censored-normal", TIMES, "response", TIMES / 365),
        ("censored-normal", STATUS % 2, "event", STATUS % 2 == 1),
        ("poisson-mixture", STATUS + 1, "sample_weight", STATUS + 1),
        ("gaussian-hmm", STATUS, "sequence", STATUS),
    ],
    ids=named,
)
def test_a_column_whose_values_an_option_gives_is_not_fitted_too(model, column, option, values):
    ignored = {"ignore": "y"} if option == "response" else {}
    found = prepared(model, "xq", column, **{option: values}, **ignored)
    assert list(fitted(found)) == ["a", "b"]
    assert f"Column 'xq' is left out, since it is given as {option}." in found.notes


@pytest.mark.parametrize(
    ("column", "option", "values"),
    [
        (TIMES, "response", np.log(TIMES)),
        (TIMES, "response", np.minimum(1 / TIMES, 2)),
        (TIMES, "censored", TIMES > 1),
        (STATUS, "event", STATUS == 1),
        (LETTERS[STATUS], "event", STATUS == 2),
    ],
    ids=named,
)
def test_a_column_from_which_the_outcome_was_computed_is_asked_about(column, option, values):
    with pytest.raises(ValueError, match=f"'xq': the values given as {option} may have been computed"):
        prepared("censored-normal", "xq", column, **{option: values})


def test_a_covariate_may_determine_the_weights_or_hold_the_only_event():
    found = prepared("censored-normal", "xq", STATUS % 2, sample_weight=STATUS % 2 + 1)
    assert list(fitted(found)) == ["xq", "a", "b"]
    assert "xq" in fitted(prepared("censored-normal", "xq", TIMES, event=TIMES.max() == TIMES))

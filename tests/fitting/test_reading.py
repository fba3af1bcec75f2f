import numpy as np
import pytest

from emverify.tables.reading import read_table
from emverify.tables.selection import Selection

PLAIN = "a,b\n1.5,20\n-2.25,\n3.5,40\n"
EUROPEAN = "a;b\n1,5;20\n-2,25;\n3,5;40\n"
EXPECTED = [[1.5, -2.25, 3.5], [20, np.nan, 40]]


def read(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "data [1].csv"
    path.write_bytes(text.encode(encoding))
    selection = Selection(*read_table(path, encoding=encoding, **options))
    return {name: selection.numbers(name) for name in selection.table}


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r\n", 2),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("-", "−"),
        PLAIN.replace("20\n", "20\n\n  \n,\n") + ",\n\n",
        *(PLAIN.replace(",\n", f",{gap}\n") for gap in ("NA", "n/a", "NaN", "#N/A", "NULL", ".", "?")),
        '"a","b"\n"1.5","2e1"\n"-2.25",""\n"3.5","40"',
        "Report,\n,\n" + PLAIN,
        "Report\n\n" + PLAIN,
        "# Exported 2020-01-01\n# Source: survey\n" + PLAIN,
        "sep=;\n" + EUROPEAN,
        EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        "Report, final\n\n" + EUROPEAN,
        'a,b\n"1,5",20\n"-2,25",\n"3,5",40\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    np.testing.assert_equal(read(tmp_path, text), dict(zip("ab", EXPECTED, strict=True)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (PLAIN[4:], ["column1", "column2"]),
        (EUROPEAN[4:], ["column1", "column2"]),
        ("a (m, s);b (kg, g)" + EUROPEAN[3:], ["a (m, s)", "b (kg, g)"]),
        ("a,2020" + PLAIN[3:], ["a", "2020"]),
        (",b" + PLAIN[3:], ["", "b"]),
    ],
)
def test_names(tmp_path, text, names):
    np.testing.assert_equal(read(tmp_path, text), dict(zip(names, EXPECTED, strict=True)))


def test_a_first_row_is_never_lost_and_pandas_titles_are_no_data(tmp_path):
    np.testing.assert_equal(read(tmp_path, "NA,NA\n1,2\n3,4\n")["column1"], [np.nan, 1, 3])
    np.testing.assert_equal(read(tmp_path, "a,b\n#N/A,2\n3,4\n")["b"], [2, 4])
    np.testing.assert_equal(read(tmp_path, "0,1\n1.5,2.5\n3,4\n"), {"0": [1.5, 3], "1": [2.5, 4]})
    np.testing.assert_equal(read(tmp_path, "0,1\n1,1\n0,0\n")["column1"], [0, 1, 0])


def test_options_settle_what_cannot_be_told(tmp_path):
    assert read(tmp_path, "x\n3,5\n4\n", separator=";")["x"].tolist() == [3.5, 4]
    assert read(tmp_path, "x y\n3.5 1\n4 2\n", separator=" ")["y"].tolist() == [1, 2]
    assert read(tmp_path, "é\n1\n", "latin-1")["é"].tolist() == [1]
    assert read(tmp_path, "é\tb\n1\t2\n", "utf-16")["é"].tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        ("x\n3,5\n4,5\n", "values but no name"),
        ("a,b\n" + "1,2\n" * 30_000 + "1,2,3\n", "column 3 .* has values but no name"),
        ('a,b\n"1,234",1\n"12,000",2\n', "1,234, whose comma may mark decimals or thousands"),
        ("a;b\n1.234;1,5\n987;2,5\n", "the point may group thousands"),
        ("a,b\nabout 1,1\n2,2\n3,3\n", "column 'a' must hold numbers, but row 0 is 'about 1'"),
        ("a,b\nkg,cm\n2,2\n3,3\n", "row 0 is 'kg'"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_files_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_labels_are_tidied_and_may_mix_with_numbers(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("q,r\n1,None\n 3+ ,é\nNA,e\u0301\n2,none\n", encoding="utf-8")
    selection = Selection(*read_table(path))
    np.testing.assert_equal(selection.labels("q").tolist(), [1, "3+", np.nan, 2])
    assert selection.labels("r").tolist() == ["None", "é", "é", "none"]
    assert selection.notes == ["Column 'r' has answers that differ only in spelling, and are kept apart."]

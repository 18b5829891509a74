import pytest

from labeling.reading import read_table
from models_engine.errors import InputError
from tests import loggers
from tests.reading import read

GOOD = "2024-01-01 00:00,1.5,2.5\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2024-01-02 00:00,Infinity,1\n", "'a' is inf"),
        ("2024-01-02 00:00,1,1e308\n", "'b' is 1e+308"),
        ("2024-01-02 00:00,broken,1\n", "'broken' is not a number"),
        ("2024-01-02 00:00,NAN,\n", "no value"),
        ("2024-01-02 00:00,1,5,2,5\n", "5 cells for 3 columns"),
        ("2024-01-02 00:00,1.\n", "cut short"),
        ('2024-01-02 00:00,"1,2\n', "does not close"),
    ],
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_bad_row_is_rejected_by_number_and_the_others_are_kept(row, cause, place):
    text = "time,a,b\n" + GOOD * place + row + GOOD * (4 - place)
    file = read(text.strip())
    assert list(file.rejected) == [place + 2]
    assert cause in file.rejected[place + 2]
    assert file.values == [[1.5, 2.5]] * 4


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;b\n1,234;2,500\n", [1.234, 2.5]),
        ("a\tb\n1,234\t0,5\n", [1.234, 0.5]),
        ("a,b\n1,5\n", [1, 5]),
        ("a\n1,5\n", [1.5]),
        ("a b\n1,5  2,25\n", [1.5, 2.25]),
        ('a,b\n"1,234",1\n"1,234,567",2\n', [1234, 1]),
    ],
)
def test_commas_are_read_as_the_file_shows(text, values):
    assert read(text).values[0] == values


@pytest.mark.parametrize("content", ["a;b\n1.234;0,5\n", loggers.workbook(Data=[["a", "b"], ["1.234", "0,5"]])])
def test_a_number_that_could_be_either_is_not_guessed(content):
    assert "could be 1234 or 1.234" in read(content).rejected[2]
    assert read(content, decimal="comma").values == [[1234, 0.5]]


def test_a_workbooks_own_numbers_are_never_in_doubt():
    assert read(loggers.workbook(Data=[["a", "b"], [1.234, "0,5"]]), decimal="comma").values == [[1.234, 0.5]]


def test_columns_go_to_the_streams_features_by_name():
    file = read("time,Wind speed,F1,battery\n2024-01-01,3,1,12\n", ["f1", "wind_speed"])
    assert file.values == [[1, 3]]
    assert "no such feature: 'battery'" in file.notes


def test_a_column_that_may_be_a_renamed_feature_must_be_settled():
    text = "time,f1,gauge\n2024-01-01,1,2\n"
    with pytest.raises(InputError, match=r"no feature 'gauge'.*no column 'f2'"):
        read(text, ["f1", "f2"])
    assert read(text, ["f1", "f2"], columns={"gauge": "f2"}).values == [[1, 2]]
    assert read(text, ["f1", "f2"], ignore=["gauge"]).values == [[1, None]]
    with pytest.raises(InputError, match="More than one column would be 'f1'"):
        read(text, ["f1", "f2"], columns={"gauge": "f1"})


def test_a_sensor_that_starts_late_is_a_feature():
    file = read("a,late,never\n" + "1.5,,\n" * 31_000 + "1.5,7,\n")
    assert (file.features, file.values[-1]) == (["a", "late"], [1.5, 7])


def test_sensors_may_be_named_by_numbers_or_alike():
    assert read("time,5,25,T,T\n2024-01-01,1,2,3,4\n").features == ["5", "25", "T", "T (column 5)"]
    assert read("10,20,label\n1.5,2.5,cold\n").values == [[1.5, 2.5]]


def test_a_users_own_state_column_is_a_feature():
    assert read("time,state,probability\n2024-01-01,1,0.5\n").features == ["state", "probability"]


def test_a_row_of_totals_is_not_a_record():
    file = read("specimen,load\nA,1.5\nB,2.5\nTotal,4\n")
    assert (file.values, list(file.rejected)) == ([[1.5], [2.5]], [4])


def test_a_table_has_numbers_and_texts():
    table = read_table(b"Run; Speed ;Kind\nr1;1,5;'=A\nr2;;b\n")
    assert (table.names, len(table), "KIND" in table) == (["Run", "Speed", "Kind"], 2, True)
    assert str(table.numbers("speed").tolist()) == "[1.5, nan]"
    assert (table.texts("kind"), table.is_numeric("kind"), table.is_numeric("speed")) == (["=A", "b"], False, True)


def test_a_table_may_have_no_header():
    table = read_table(b"1 1 -0.0007 100.0  \n1 2 0.0019 100.0  \n")
    assert table.names == ["column 1", "column 2", "column 3", "column 4"]
    assert table.numbers("column 3").tolist() == [-0.0007, 0.0019]


@pytest.mark.parametrize("cell", ["about 1", "oops", "inf"])
def test_a_table_names_a_faulty_cell_even_in_its_first_row(cell):
    table = read_table(f"kind,speed\na,{cell}\nb,2\na,3\n".encode(), "runs.csv")
    with pytest.raises(InputError, match=f"runs.csv, row 2, column 'speed': '{cell}' is not a"):
        table.numbers("speed")

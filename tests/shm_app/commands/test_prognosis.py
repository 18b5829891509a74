import csv

import numpy as np
import pytest

from models_engine.errors import InputError
from shm_app.cli import run
from shm_app.studies.prognosis.histories import read_history
from tests.fleets import fleet, history_csv


def test_fit_then_predict_answers_each_row_in_the_order_of_the_file(tmp_path, capsys):
    history, model, live = tmp_path / "history.csv", tmp_path / "model", tmp_path / "live.csv"
    history.write_bytes(history_csv(fleet(8)))
    run("prognosis", ["fit", str(history), "--horizon", "10", "--out", str(model)])
    assert "8 units" in capsys.readouterr().out
    worn, young = fleet(2, seed=1)
    header, *rows = history_csv([worn, young.until(2)]).splitlines()
    live.write_bytes(b"\n".join([header, *rows[::-1]]))
    run("prognosis", ["predict", str(model), str(live)])
    header, *said = csv.reader(capsys.readouterr().out.splitlines())
    assert header == ["unit", "cycle", "probability"]
    assert [row[:2] for row in said] == [row.decode().split(",")[:2] for row in rows[::-1]]
    assert float(said[0][2]) < 0.1 < 0.9 < float(said[2][2])

    with pytest.raises(InputError, match=r"live\.csv: This is not a prognosis model"):
        run("prognosis", ["predict", str(live), str(live)])
    with pytest.raises(InputError, match="other than the history"):
        run("prognosis", ["fit", str(history), "--horizon", "10", "--out", str(history)])


def test_a_cmapss_file_has_named_columns():
    rows = [f"{unit} {cycle} {' '.join(['0.5'] * 23)} {cycle}.25  " for unit in (1, 2) for cycle in (1, 2, 3)]
    history = read_history("\n".join(rows).encode(), "train.txt")
    assert history.features[::23] == ["setting_1", "sensor_21"]
    np.testing.assert_array_equal(history.units[1].values[:, -1], [1.25, 2.25, 3.25])


def test_survivors_are_marked_and_the_answer_is_no_feature():
    history = read_history(b"Unit;Cycle;x;RUL;Failed\na;1;0,5;1;0\na;2;0,7;0;1\nb;1;0,1;9;no\n", "fleet.csv")
    assert history.features == ["x"]
    assert [unit.failed for unit in history.units] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"unit,cycle,x\na,1,0\na,1,2\n", "row 3: unit “a” has cycle 1 twice"),
        (b"unit,cycle,x\na,1,0\n,2,2\n", "row 3: every row needs a unit and a cycle"),
        (b"unit,cycle,x\nPump 1,1,0\npump  1,2,0\npunp 1,3,0\n", "row 4: this is the only row of unit “punp 1”"),
        (b"engine,cycle,x\na,1,0\n", "no column .unit."),
        (b"unit,cycle\na,1\na,2\n", "no numeric column besides"),
        (b"unit,cycle,x,failed\na,1,0,maybe\n", "not “maybe”"),
    ],
)
def test_a_faulty_history_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read_history(text, "fleet.csv")

import numpy as np
import pytest

from models_engine.errors import InputError
from shm_app.cli import run

LOAD = np.random.default_rng(0).uniform(-1, 1, 80)
STRAIN = 5 + LOAD + 0.5 * np.roll(LOAD, 1)


@pytest.fixture
def baseline(tmp_path, capsys):
    def call(action, *options, outputs=STRAIN[60:]):
        for name, rows in (
            ("train", zip(LOAD[:60], STRAIN, strict=False)),
            ("test", zip(LOAD[60:], outputs, strict=True)),
        ):
            (tmp_path / f"{name}.csv").write_text("Load,Strain\n" + "".join(f"{u},{y}\n" for u, y in rows))
        files = [str(tmp_path / "train.csv"), str(tmp_path / "test.csv")]
        run("baseline", [action, *files, "--inputs", "load", "--output", "strain", *options])
        header, *rows = capsys.readouterr().out.split()
        assert header == "predicted"
        return np.array(rows, float)

    return call


def test_simulate_prints_a_row_per_test_row_and_reads_only_the_warmup(baseline):
    simulated = baseline("simulate", "--warmup", "3")
    np.testing.assert_allclose(simulated, STRAIN[60:], atol=0.02)
    hidden = baseline("simulate", "--warmup", "3", outputs=[*STRAIN[60:63], 99, "?", *[""] * 15])
    np.testing.assert_array_equal(hidden, simulated)


def test_predict_goes_one_step_ahead(baseline):
    np.testing.assert_allclose(baseline("predict", "--no-manifold")[5:], STRAIN[65:], atol=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--warmup", "21"], "between 0 and the 20 rows of test.csv"),
        (["--inputs", "load,Strain"], "not the output"),
        (["--inputs", "wind"], "train.csv has no column"),
    ],
)
def test_mistakes_are_named(baseline, options, message):
    with pytest.raises(InputError, match=message):
        baseline("simulate", *options)

import json
from datetime import timedelta

import numpy as np
import pytest

from labeling.spreadsheets import write_csv
from models_engine.errors import InputError
from shm_app.cli import run
from tests.client import ORIGIN
from tests.models_engine.learning.streams import simulate

NAMES = np.array(["", "normal", "</script><b>cold", "cracked"])
VALUES, TRUTH = simulate([(1, 84), (2, 53), (1, 41), (3, 62)], features=2, apart=3.5)
TIMES = [(ORIGIN + timedelta(minutes=row)).isoformat() for row in range(len(TRUTH))]
COLUMNS = {"time": TIMES, "f1": VALUES[:, 0], "f2": VALUES[:, 1], "label": NAMES[TRUTH].tolist()}


@pytest.fixture
def replay(tmp_path, capsys):
    def call(*arguments, columns=COLUMNS):
        (tmp_path / "deck.csv").write_bytes(write_csv(columns))
        run("replay", [str(tmp_path / "deck.csv"), *map(str, arguments)])
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize(("model", "strategy"), [("auto", "auto"), ("naive-bayes", "alternating")])
def test_replay_and_the_api_give_the_same_states(admin, replay, model, strategy):
    budget = {"labels": 5, "per": 100, "unit": "records"}
    stream = admin.add_stream("deck", budget=budget, model=model, strategy=strategy)
    records = [
        {"time": time, "values": {"f1": a, "f2": b}} for time, (a, b) in zip(TIMES, VALUES.tolist(), strict=True)
    ]
    admin.push(stream, [record | {"label": "normal"} for record in records[:10]])
    states, asked = [], []
    for start in range(10, len(records), 10):
        admin.push(stream, records[start : start + 10])
        states += [record["state"] for record in admin.records(stream)[start:]]
        while query := admin.next_query(stream):
            asked.append(VALUES[:, 0].tolist().index(query["record"]["values"]["f1"]))
            admin.answer(query, COLUMNS["label"][asked[-1]])
    played = json.loads(replay("--budget", "5%", "--model", model, "--strategy", strategy, "--alone", "--json"))
    assert [query["row"] for query in played["queries"]] == asked
    assert played["states"][10:] == states
    assert len(set(states)) == 3


def test_budgets_and_plain_strategies_are_compared_in_text_and_in_an_offline_page(replay, tmp_path, chromium):
    lines = replay("--report", tmp_path / "report.html").splitlines()
    assert lines[2].split()[-3:] == ["1%", "2%", "5%"]
    assert [line.split("  ")[0] for line in lines[3:5]] == ["auto", "naive-bayes / entropy"]
    page, requested = chromium.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".js-plotly-plot").count() == 3
    page.get_by_text("</script><b>cold").wait_for()
    page.close()
    assert [url for url in requested if url.startswith("http")] == []


def test_spelling_order_and_gaps_in_the_labels_do_not_matter(replay):
    labels = [name.upper() if row % 2 else name for row, name in enumerate(COLUMNS["label"])]
    untidy = {name: list(column)[::-1] for name, column in (COLUMNS | {"label": labels}).items()}
    assert replay("--alone", columns=untidy) == replay("--alone")
    sparse = COLUMNS | {"label": [name if row % 3 else "" for row, name in enumerate(labels)]}
    assert json.loads(replay("--alone", "--json", "--budget", "10", columns=sparse))["error"] < 0.5


def test_a_file_without_labels_is_refused(replay):
    with pytest.raises(InputError, match="no label column"):
        replay(columns={name: COLUMNS[name] for name in ("time", "f1")})
    with pytest.raises(InputError, match="after its first 10"):
        replay(columns={name: column[:10] for name, column in COLUMNS.items()})


@pytest.mark.parametrize("budget", ["0%", "101%", "much", "1/0"])
def test_a_budget_must_be_a_percentage(replay, budget, capsys):
    with pytest.raises(SystemExit):
        replay("--budget", budget)
    assert "give a percentage" in capsys.readouterr().err


def test_trials_in_several_processes_give_what_one_process_does(replay, monkeypatch):
    alone = replay("--json")
    monkeypatch.setattr("shm_app.replays.trials.WORTH_PROCESSES", 0)
    assert replay("--json") == alone

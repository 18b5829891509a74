import csv
import io
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from labeling import export
from labeling.spreadsheets import as_text, from_text, write_csv
from tests.client import readings, settle
from tests.reading import read

FEATURES = ["=cmd()", "State", "index", "history", 'µ, "m"; x', "dead"]
LABELS = ["", "=1+1", "'@x", "-1", 'a;"b", c', "bad data", "none", "凍結"]


def download(api, name="export.csv", slug="deck"):
    response = api.call("GET", f"streams/{slug}/{name}")
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def table(api, query=""):
    return list(csv.DictReader(io.StringIO(download(api, f"export.csv{query}").decode())))


@pytest.mark.parametrize("name", ["export.csv", "export.csv?history=true", "export.parquet?history=true"])
def test_exporting_and_importing_again_loses_nothing(admin, name, monkeypatch):
    monkeypatch.setattr(export, "CHUNK_VALUES", 1)
    stream = admin.add_stream("deck", FEATURES, time_zone="Europe/Berlin")
    chance = np.random.default_rng(0)
    values = chance.normal(size=(600, 5)) * 10.0 ** chance.integers(-300, 29, (600, 5))
    values[:, 1:][chance.random((600, 4)) < 0.1] = np.nan
    values[:, 2] = np.arange(600)
    start = datetime(2024, 10, 26, 20, tzinfo=UTC)
    times = [start + timedelta(minutes=row // 2 * 2, microseconds=row // 2) for row in range(600)]
    labels = [LABELS[row % len(LABELS)] for row in range(600)]
    sent = zip(times, values.tolist(), labels, strict=True)
    records = [{"time": t.isoformat(), "values": dict(zip(FEATURES, v, strict=False)), "label": n} for t, v, n in sent]
    assert admin.post("streams/deck/records/", records)["accepted"] == stream.record_count + 600

    file = read(download(admin, name), zone="Asia/Tokyo")
    assert (file.features, file.labels, file.rejected, file.notes) == (FEATURES, labels, {}, "")
    assert file.times == [time.replace(tzinfo=None).isoformat() for time in times]
    np.testing.assert_array_equal(np.array(file.values, float), np.column_stack([values, np.full(600, np.nan)]))


def test_the_csv_agrees_with_the_api(admin):
    stream = admin.add_stream("deck", time_zone="America/St_Johns")
    admin.push(stream, readings(5, label="normal") + readings(3, start=300_000))
    rows = table(admin)
    assert list(rows[0]) == ["time", "f1", "f2", "label", "state", "probability", "novelty"]
    for row, record in zip(rows, admin.records(stream), strict=True):
        assert datetime.fromisoformat(row["time"]).isoformat() == record["time"]
        assert (row["label"] or None, row["state"]) == (record["label"], record["state"])
        assert (float(row["f1"]), float(row["novelty"])) == (record["values"]["f1"], record["novelty"])


def test_filters(admin, viewer, stream):
    admin.push(stream, readings(10, label="normal") + readings(10, 50, start=10, label="cold"))
    admin.push(stream, readings(4, 50, start=20))
    counts = {
        "?from=2024-01-01T00:05&to=2024-01-01T00:07": 3,
        "?state=Cold": 14,
        "?label=cold&from=": 10,
        "?labeled=true": 20,
        "?state=normal&label=cold": 0,
    }
    assert {query: len(table(viewer, query)) for query in counts} == counts
    assert pl.read_parquet(download(viewer, "export.parquet?state=normal&label=cold")).shape == (0, 7)
    assert "only 'normal', 'cold'" in viewer.call("GET", "streams/deck/export.csv?state=warm").json()["detail"]


def test_the_history_says_who_gave_each_label(admin, engineer, stream):
    engineer.push(stream, readings(1, label="normal") + readings(1, start=1))
    admin.post(f"streams/deck/records/{admin.records(stream)[0]['id']}/label/", {"label": "cold", "note": "frost"})
    settle()
    first, second = table(admin, "?history=true")
    said = [(entry["user"], entry["label"], entry.get("note")) for entry in json.loads(first["history"])]
    assert (said, second["history"]) == ([("engineer", "normal", None), ("admin", "cold", "frost")], "")


def test_text_is_never_a_formula_and_reads_back():
    texts = ["=1+1", "+x", "-2+3", "@a", "'=b", "\t=c"]
    assert all(as_text(text).startswith("'") and from_text(as_text(text)) == text for text in texts)
    written = write_csv({"=a": ["x;=1", "-1.5"], "b": np.array([np.nan, 0.1])})
    assert written == b'\'=a,b\n"x;=1",\n-1.5,0.1\n'

"""The history plot and the table, against a plain reading of every record."""

from collections import Counter
from datetime import timedelta
from itertools import product
from urllib.parse import urlencode

import numpy as np
import pytest

from labeling import ingest, summaries
from labeling.locks import locked
from labeling.models.summaries import Summary
from labeling.workbench import timeline
from tests.client import ORIGIN, readings, settle


def at(minute):
    return (ORIGIN + timedelta(minutes=minute)).isoformat()


@pytest.fixture
def untidy(admin, stream, monkeypatch):
    """Many small blocks of late, resent, partly missing, tied and unfamiliar records."""
    monkeypatch.setattr(summaries, "BLOCK", 16)
    monkeypatch.setattr(timeline, "SINGLY", 40)
    monkeypatch.setattr(timeline, "POINTS", 60)
    random = np.random.default_rng(5)
    rows = readings(200) + readings(150, 8, start=200) + readings(150, start=350) + readings(20, -300, start=500)
    for minute, row in enumerate(rows):
        row["values"]["f2"] = None if random.random() < 0.1 else round(row["values"]["f2"])
        if minute % 9 == 0 and minute < 500:
            row["label"] = "cold" if 200 <= minute < 350 else "normal"
    late = [rows[index] for index in random.permutation(120)]
    for batch in (rows[120:260], late[:45], rows[230:400], late[45:], rows[390:503], rows[503:]):
        admin.push(stream, batch)
    return stream


def fetch(api, what, **query):
    return api.get(f"streams/deck/{what}/?{urlencode(query)}")


def assert_table_is_right(api, stream):
    records = api.records(stream)
    filters = [
        ({}, lambda record: True),
        ({"state": "NORMAL"}, lambda record: record["state"] == "normal"),
        ({"label": "cold"}, lambda record: record["label"] == "cold" or (merged and record["label"] == "normal")),
        ({"labeled": False}, lambda record: record["label"] is None),
        ({"unfamiliar": True}, lambda record: record["novelty"] > 0.5),
        ({"from": at(55), "to": at(301), "labeled": True}, lambda r: r["label"] and at(55) <= r["time"] <= at(301)),
    ]
    merged = stream.states.exclude(merged_into=None).exists()
    for (query, passes), (sort, descending, offset) in product(
        filters, [("time", True, 0), ("values.f1", False, 7), ("values.f2", True, 0), ("probability", True, 3)]
    ):
        rows = [
            record | {f"values.{k}": v for k, v in record["values"].items()} for record in records if passes(record)
        ]
        present = sorted((row for row in rows if row[sort] is not None), key=lambda row: (row[sort], row["id"]))
        missing = sorted((row for row in rows if row[sort] is None), key=lambda row: row["id"])
        expected = present[::-1] + missing[::-1] if descending else present + missing
        page = fetch(api, "table", **query, sort=sort, descending=descending, offset=offset, limit=20)
        assert page["count"] == len(rows), query
        assert [row["id"] for row in page["results"]] == [row["id"] for row in expected[offset : offset + 20]], query


def assert_history_is_right(api, stream):
    for first, last in [(0, 600), (37, 411), (100, 130)]:
        records = [record for record in api.records(stream) if at(first) <= record["time"] <= at(last)]
        history = fetch(api, "history", **{"from": at(first), "to": at(last)})
        kinds = [record["label"] or (None if record["novelty"] > 0.5 else record["state"]) for record in records]
        assert (history["records"], history["start"]) == (len(records), records[0]["time"])
        assert Counter({**history["counts"], None: history["unfamiliar"]}) == Counter(kinds)
        assert sum(history["labels"]["values"]) == sum(record["label"] is not None for record in records)
        for feature, series in history["features"].items():
            real = {(r["time"], r["values"].get(feature), kind) for r, kind in zip(records, kinds, strict=True)}
            real = {point for point in real if point[1] is not None}
            named = np.where(series["unfamiliar"], None, series["states"])
            drawn = set(zip(series["times"], series["values"], named, strict=True))
            assert drawn == real if len(records) <= 40 else drawn <= real and len(drawn) <= 60
            for kind, extreme in product({point[2] for point in real}, (min, max)):
                assert extreme(v for _, v, k in drawn if k == kind) == extreme(v for _, v, k in real if k == kind)


def label_period(admin, stream):
    admin.post("streams/deck/periods/", {"start": at(90), "end": at(140), "label": "cold"})


def remove_whole_blocks(admin, stream):
    with locked(stream.pk) as fresh:
        ingest.remove(fresh, [record["id"] for record in admin.records(stream)[150:300]])


def merge_states(admin, stream):
    ids = dict(stream.states.values_list("name", "pk"))
    admin.post(f"streams/deck/states/{ids['cold']}/merge/", {"into": ids["normal"]})
    assert list(fetch(admin, "history")["counts"]) == ["normal"]  # already before the rebuild


def add_feature(admin, stream):
    admin.patch("streams/deck/", {"features": ["f1", "f2", "f3"]})
    assert fetch(admin, "history")["features"]["f3"]["values"] == []
    assert len(fetch(admin, "table", sort="values.f3")["results"]) == 25
    admin.push(stream, readings(30, start=520, features=["f1", "f3"]))


@pytest.mark.parametrize("change", [label_period, remove_whole_blocks, merge_states, add_feature])
def test_plot_and_table_agree_with_the_records_after_a_change(admin, untidy, change):
    assert Summary.objects.count() == 520 // 16
    change(admin, untidy)
    settle()
    assert_table_is_right(admin, untidy)
    assert_history_is_right(admin, untidy)


def test_a_page_of_the_table_reads_few_blocks(admin, untidy, monkeypatch):
    read, within = [], summaries.within
    monkeypatch.setattr(summaries, "within", lambda spans: read.append(len(spans)) or within(spans))
    fetch(admin, "table", state="cold", sort="values.f1", limit=3)
    assert 0 < sum(read) <= 4


def test_times_are_in_the_streams_zone_across_a_change_of_the_clocks(admin, stream):
    admin.patch("streams/deck/", {"time_zone": "Europe/Berlin"})
    admin.push(stream, [{"time": f"2024-03-31T0{hour}:30:00Z", "values": {"f1": hour}} for hour in (0, 1)])
    expected = ["2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00"]
    assert fetch(admin, "history")["features"]["f1"]["times"] == expected
    assert [row["time"] for row in fetch(admin, "table", **{"from": "2024-03-31T03:00"})["results"]] == expected[1:]


def test_an_empty_stream_has_an_empty_history(viewer, stream):
    assert fetch(viewer, "history")["records"] == 0
    assert fetch(viewer, "table") == {"count": 0, "results": []}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("history/?feature=f9", "f9"),
        ("history/?from=yesterday", "from"),
        ("table/?state=warm", "warm"),
        ("table/?sort=f1", "values.FEATURE"),
        ("table/?offset=99999", "offset"),
    ],
)
def test_a_bad_parameter_is_named(viewer, stream, query, cause):
    response = viewer.call("GET", f"streams/deck/{query}")
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)

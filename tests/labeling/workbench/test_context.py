import pytest

from labeling.workbench import examples
from tests.client import readings, settle


def about(api, record, query=""):
    return api.get(f"streams/deck/records/{record['id']}/context/?{query}")


@pytest.fixture
def taught(admin, stream):
    odd = {"time": "2024-01-01T02:00:00Z", "values": {"f1": 0.1, "f2": -5}}
    admin.push(stream, [*readings(100, label="normal"), *readings(5, 12, start=100, label="cold"), odd])
    return admin.records(stream)


def test_the_feature_that_is_off_drives_the_record(admin, viewer, taught):
    admin.post("streams/deck/periods/", {"start": taught[100]["time"], "end": taught[104]["time"], "label": "bad data"})
    settle()
    found = about(viewer, taught[-1])
    assert (found["reference"], found["plotted"]) == ("normal", ["f2", "f1"])
    driver = found["drivers"][0]
    assert (driver["feature"], driver["value"]) == ("f2", -5)
    assert (driver["spread"], driver["deviation"]) == pytest.approx((1, -5), rel=0.5)
    assert found["neighbours"]["values"][-1] == [-5, 0.1]
    assert found["states"][0]["mean"] == pytest.approx([0, 0], abs=0.5)
    assert about(viewer, taught[-1], "feature=f1")["neighbours"]["values"][-1] == [0.1]


def test_the_reason_gives_the_same_figure_as_the_drivers(admin, stream):
    admin.patch("streams/deck/", {"strategy": "likelihood"})
    admin.push(stream, readings(8, label="normal"))
    admin.push(stream, readings(1, 40, start=8))
    query = admin.next_query(stream)
    admin.push(stream, readings(50, start=9, label="normal"))
    found = about(admin, query["record"])
    driver = found["drivers"][0]
    assert f"{driver['feature']} is {driver['deviation']:.1f} deviations above normal" in found["reason"]


def test_a_typical_record_is_plotted_by_what_tells_the_states_apart(admin, stream):
    rows = readings(40, label="normal") + readings(40, start=40, label="cold")
    for row in rows[40:]:
        row["values"]["f2"] += 10
    admin.push(stream, [*rows, {"time": "2024-01-01T00:10:30Z", "values": {"f1": 1.5, "f2": 0}}])
    found = about(admin, admin.records(stream)[11])
    assert (found["drivers"][0]["feature"], found["plotted"][0]) == ("f1", "f2")


def test_similar_records_are_labeled_ones_nearby_and_never_the_record_itself(viewer, taught):
    similar = about(viewer, taught[102])["similar"]
    assert [one["label"] for one in similar] == ["cold"] * 4
    assert taught[102]["id"] not in [one["id"] for one in similar]


def test_a_rare_state_is_among_the_examples_of_a_heavily_labeled_stream(viewer, taught, monkeypatch):
    monkeypatch.setattr(examples, "EXAMPLES", 10)
    labels = about(viewer, taught[-1])["examples"]["labels"]
    assert labels.count("cold") == 5
    assert 5 <= labels.count("normal") <= 7


def test_neighbours_follow_time_even_where_it_repeats(admin, stream):
    admin.push(stream, [{"time": "2024-01-02T00:00:00Z", "values": {"f1": value}} for value in range(5)])
    admin.push(stream, readings(3))
    records = admin.records(stream)
    found = about(admin, records[4], "reach=2")
    assert found["neighbours"]["ids"] == [record["id"] for record in records[2:7]]
    assert (found["states"], found["similar"], found["novelty"]) == ([], [], None)


def test_a_retired_feature_is_not_plotted(admin, taught):
    admin.patch("streams/deck/", {"retired": ["f2"]})
    settle()
    assert about(admin, taught[-1])["plotted"] == ["f1"]


def test_a_records_labels_are_listed_with_their_notes_but_for_undone_ones(engineer, taught):
    path = f"streams/deck/records/{taught[-1]['id']}/label/"
    engineer.post(path, {"label": "cold", "note": "ice on the deck"})
    mistake = engineer.post(path, {"label": "normal"})
    engineer.post(f"streams/deck/events/{mistake['event']}/undo/")
    (opinion,) = about(engineer, taught[-1])["opinions"]
    assert [opinion[key] for key in ("user", "label", "note", "stands")] == [
        "engineer",
        "cold",
        "ice on the deck",
        True,
    ]


def test_learned_says_whether_the_last_label_has_reached_the_model(engineer, taught):
    engineer.post(f"streams/deck/records/{taught[-1]['id']}/label/", {"label": "cracked"})
    assert engineer.get("streams/deck/learned/?wait=10") == {"learned": False}
    settle()
    assert engineer.get("streams/deck/learned/") == {"learned": True}


def test_another_streams_record_is_not_found(admin, taught):
    admin.add_stream("other")
    for what in ("context", "surroundings"):
        assert admin.call("GET", f"streams/other/records/{taught[0]['id']}/{what}/").status_code == 404

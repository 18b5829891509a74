import pytest

from labeling.models import Event, Label, Record
from tests.client import readings, settle


def test_a_new_stream_needs_only_a_slug_and_features(admin):
    created = admin.post("streams/", {"slug": "pier", "features": ["tilt"]})
    assert created["budget"] == {"labels": 2, "per": 100, "unit": "records"}
    assert (created["model"], created["strategy"], created["settled"]) == ("auto", "auto", True)
    assert admin.get("streams/") == [created]
    assert admin.call("POST", "streams/", {"slug": "pier", "features": ["tilt"]}).status_code == 409


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"features": ["f1"]}, "Retire it instead"),
        ({"features": ["f1", "f2", "F1"]}, "named twice"),
        ({"retired": ["f1", "f2"]}, "at least one feature"),
        ({"units": {"f9": "Hz"}}, "no feature “f9”"),
        ({"time_zone": "Mars/Olympus"}, "time_zone"),
        ({"budget": {"labels": -1, "unit": "day"}}, "budget.labels"),
        ({"budget": {"labels": 3}}, "whole budget"),
        ({"stratgy": "entropy"}, "stratgy: Unknown field"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(admin, stream, change, cause):
    before = admin.get("streams/deck/")
    response = admin.call("PATCH", "streams/deck/", {"name": "Deck"} | change)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert admin.get("streams/deck/") == before


def test_a_retired_feature_is_stored_but_no_longer_judged(admin, sensor, stream):
    admin.push(stream, readings(40, label="normal"))
    admin.patch("streams/deck/", {"retired": ["f2"]})
    settle()
    sensor.push(stream, readings(5, [0, 500], start=40))
    last = admin.records(stream)[-1]
    assert last["values"]["f2"] > 400
    assert last["novelty"] < 0.5


def test_deleting_a_stream_needs_its_name_and_keeps_the_history(admin, stream):
    other = admin.add_stream("pier")
    for each in (stream, other):
        admin.push(each, readings(5, label="normal"))
    assert admin.call("DELETE", "streams/deck/?confirm=yes").status_code == 400
    admin.delete("streams/deck/?confirm=deck")
    assert Record.objects.count() == Label.objects.count() == len(admin.records(other)) == 5
    assert Event.objects.filter(subject="deck").last().action == "deleted stream"

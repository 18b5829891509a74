import pytest

from labeling import learners
from labeling.models import Label
from tests.client import add_user, readings, settle


@pytest.fixture
def ids(admin, stream):
    admin.push(stream, readings(30))
    return [record["id"] for record in admin.records(stream)]


def label(api, record, name):
    return api.call("POST", f"streams/deck/records/{record}/label/", {"label": name})


def labels(api, stream):
    return [record["label"] for record in api.records(stream)]


def learned(stream):
    settle()
    stream.refresh_from_db()
    names = dict(stream.states.values_list("pk", "name"))
    return {names[profile.state]: profile.labels for profile in learners.current(stream).profiles()}


def test_a_corrected_label_is_unlearned(engineer, stream, ids):
    label(engineer, ids[0], "cold")
    assert learned(stream) == {"cold": 1}
    label(engineer, ids[0], "normal")
    assert learned(stream) == {"normal": 1}
    engineer.delete(f"streams/deck/records/{ids[0]}/label/")
    assert learned(stream) == {}
    assert (stream.label_count, stream.spent) == (0, 0)


def test_a_name_is_the_same_state_in_any_case_and_spacing(engineer, stream, ids):
    label(engineer, ids[0], "Cracked bearing")
    label(engineer, ids[1], " cracked  BEARING ")
    assert learned(stream) == {"Cracked bearing": 2}


def test_bad_data_and_cannot_tell_are_kept_out_of_training(engineer, stream, ids):
    for record, name in zip(ids, ["normal", "Bad data", "cannot tell"], strict=False):
        label(engineer, record, name)
    assert learned(stream) == {"normal": 1}
    assert labels(engineer, stream)[:3] == ["normal", "bad data", "cannot tell"]


def test_only_its_author_or_an_admin_replaces_a_label(admin, engineer, stream, ids):
    colleague = add_user("colleague", "engineer")
    event = label(engineer, ids[0], "cold").json()["event"]
    assert label(colleague, ids[0], "normal").status_code == 409
    assert colleague.call("POST", f"streams/deck/events/{event}/undo/").status_code == 409
    assert labels(admin, stream)[0] == "cold"
    assert label(admin, ids[0], "normal").status_code == 200
    assert labels(admin, stream)[0] == "normal"


def test_a_period_spares_colleagues_labels_and_is_undone_whole(engineer, stream, ids):
    label(add_user("colleague", "engineer"), ids[6], "damaged")
    label(engineer, ids[7], "normal")
    before = labels(engineer, stream)

    period = {"start": "2024-01-01T00:05", "end": "2024-01-01T01:09+01:00", "label": "frost"}
    reply = engineer.post("streams/deck/periods/", period)
    assert reply["records"] == 4
    assert labels(engineer, stream)[4:11] == [None, "frost", "damaged", "frost", "frost", "frost", None]
    assert learned(stream) == {"damaged": 1, "frost": 4}
    assert stream.label_count == 5

    engineer.post(f"streams/deck/events/{reply['event']}/undo/")
    assert labels(engineer, stream) == before
    assert learned(stream) == {"damaged": 1, "normal": 1}
    assert stream.label_count == 2
    assert engineer.call("POST", f"streams/deck/events/{reply['event']}/undo/").status_code == 409


def test_undo_leaves_a_later_label_alone(engineer, stream, ids):
    first = label(engineer, ids[0], "cold").json()["event"]
    label(engineer, ids[0], "normal")
    engineer.post(f"streams/deck/events/{first}/undo/")
    assert labels(engineer, stream)[0] == "normal"


def test_undoing_a_typo_takes_its_state_off_the_list(engineer, stream, ids):
    event = label(engineer, ids[0], "clod").json()["event"]
    engineer.post(f"streams/deck/events/{event}/undo/")
    assert engineer.get("streams/deck/states/") == []
    label(engineer, ids[1], "clod")
    assert [state["name"] for state in engineer.get("streams/deck/states/")] == ["clod"]


def test_labels_sent_for_stored_records_are_added_but_override_nothing(admin, stream, ids):
    label(admin, ids[0], "cold")
    assert admin.push(stream, readings(30, label="normal"))["duplicates"] == 30
    assert learned(stream) == {"cold": 1, "normal": 29}
    admin.push(stream, readings(30, label="normal"))
    assert Label.objects.count() == stream.label_count == 30


def test_renaming_a_state_keeps_its_labels(admin, stream, ids):
    label(admin, ids[0], "clod")
    label(admin, ids[1], "normal")
    state = admin.get("streams/deck/states/")[0]["id"]
    admin.patch(f"streams/deck/states/{state}/", {"name": "cold", "severity": "watch"})
    assert labels(admin, stream)[0] == "cold"
    assert admin.call("PATCH", f"streams/deck/states/{state}/", {"name": "Normal"}).status_code == 409


def test_merged_states_are_relearned_as_one(admin, stream, ids):
    label(admin, ids[0], "frost")
    label(admin, ids[1], "cold")
    label(admin, ids[2], "frost")
    replacing = label(admin, ids[2], "normal").json()["event"]
    settle()
    frost, cold, _ = (state["id"] for state in admin.get("streams/deck/states/"))

    admin.post(f"streams/deck/states/{frost}/merge/", {"into": cold})
    admin.post(f"streams/deck/events/{replacing}/undo/")
    label(admin, ids[3], "frost")

    assert learned(stream) == {"cold": 4}
    assert {record["state"] for record in admin.records(stream)} == {"cold"}
    assert [state["name"] for state in admin.get("streams/deck/states/")] == ["cold"]

from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling import audit
from tests.client import readings


def texts(api, address):
    return [event["text"] for event in api.get(address)["results"]]


def test_a_label_is_on_record_with_what_the_model_showed_then(admin, engineer, viewer, stream):
    admin.patch("streams/deck/", {"time_zone": "Asia/Tokyo"})
    admin.push(stream, readings(20, label="normal"))
    admin.push(stream, readings(1, start=20))
    record = admin.records(stream)[-1]
    engineer.post(f"streams/deck/records/{record['id']}/label/", {"label": "frost", "note": "seen on site"})
    admin.push(stream, readings(1, start=21))
    (event,) = viewer.get(f"streams/deck/events/?record={record['id']}&user=engineer")["results"]
    assert event["text"] == "Labeled the record of 2024-01-01 09:20:00 as “frost”."
    assert event["details"]["shown"] == {name: record[name] for name in ("state", "probability", "novelty")}
    assert (event["note"], event["time"][-6:], event["undone"]) == ("seen on site", "+09:00", False)

    engineer.post(f"streams/deck/events/{event['id']}/undo/")
    undoing, original = viewer.get("streams/deck/events/?topic=labels&limit=2")["results"]
    assert undoing["text"] == "Took back the label “frost”."
    assert original == event | {"undone": True}


def test_every_change_reads_as_a_sentence_and_outlives_its_stream(admin, engineer, stream):
    admin.push(stream, readings(30))
    engineer.post(f"queue/{engineer.next_query(stream)['id']}/skip/")
    engineer.post("streams/deck/periods/", {"start": "2024-01-01T00:00", "end": "2024-01-01T00:04", "label": "cold"})
    cold, frost = stream.states.get().pk, admin.post("streams/deck/states/", {"name": "frost"})["id"]
    admin.patch(f"streams/deck/states/{cold}/", {"severity": "watch"})
    admin.post(f"streams/deck/states/{cold}/merge/", {"into": frost})
    admin.patch("streams/deck/", {"budget": {"labels": 5, "per": 2, "unit": "week", "cap": 9}})
    admin.post("streams/deck/top-up/", {"labels": 1})
    admin.call("PUT", "streams/deck/silence/", {"minutes": 90})
    admin.patch(f"users/{engineer.user.pk}/", {"role": "none", "grants": {"bridge": "viewer"}, "active": False})
    admin.delete("streams/deck/?confirm=deck")
    assert texts(admin, "events/?limit=11")[::-1] == [
        "Skipped the query on a deleted record.",
        "Labeled 5 records from 2024-01-01 00:00:00 to 2024-01-01 00:04:00 as “cold”.",
        "Added the state “frost”.",
        "Changed the state “cold”: severity to “watch”.",
        "Merged the state “cold” into “frost”.",
        "Set the budget to 5 labels per 2 weeks, saving up at most 9.",
        "Topped up the budget by 1 label.",
        "Set the sensor to count as silent after 90 minutes.",
        "Deactivated the user engineer. Set engineer's role to “none”.",
        "Gave engineer the viewer role on the structure.",
        "Deleted the stream with 30 records and 5 labels.",
    ]
    assert "Deleted the stream" in texts(admin, "structures/bridge/events/")[0]


def test_paging_reaches_every_event_at_a_fixed_number_of_queries(admin, stream):
    for number in range(120):
        audit.log(admin.user, "counted {bolts}", stream, bolt_count=number)
    found, address = [], "streams/deck/events/?user=admin"
    while address:
        with CaptureQueriesContext(connection) as queries:
            page = admin.get(address)
        assert len(queries) <= 6
        found, address = found + [event["text"] for event in page["results"]], page["next"]
    assert found[:-1] == [f"Counted {{bolts}} (bolt count: {number})." for number in reversed(range(120))]
    assert admin.call("GET", "events/?before=soon").status_code == 400

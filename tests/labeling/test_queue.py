from datetime import timedelta

import pytest
from django.utils import timezone

from labeling import sweep
from labeling.models import Event, Query, Stream
from tests.client import add_user, readings, settle


@pytest.fixture
def busy(admin, stream):
    """A stream that asks whenever budget is left, with budget for three queries."""
    admin.patch("streams/deck/", {"strategy": "likelihood", "budget": {"labels": 3, "unit": "total"}})
    admin.push(stream, readings(5, label="normal") + readings(80, start=5))
    return stream


def let_leases_run_out():
    past = timezone.now() - timedelta(seconds=1)
    Query.objects.filter(status="leased").update(expires_at=past)
    Stream.objects.update(due_at=past)
    sweep.wake_pending()
    settle()


def test_a_stream_without_labels_asks_for_a_typical_record(engineer, sensor, stream):
    sensor.push(stream, readings(50) + readings(2, 30, start=50))
    assert abs(engineer.next_query(stream)["record"]["values"]["f1"]) < 3


def test_leases_count_against_the_budget_and_never_share_a_record(admin, engineer, busy):
    queries = [api.next_query(busy) for api in (engineer, admin, engineer, admin)]
    assert queries.pop() is None
    assert len({query["record"]["id"] for query in queries}) == 3


def test_resume_gives_back_the_query_one_holds(engineer, busy):
    first = engineer.next_query(busy)
    assert engineer.next_query(busy, resume=True)["id"] == first["id"]
    assert engineer.post("queue/next/", {"resume": True})["id"] == first["id"]


def test_an_expired_lease_goes_to_a_colleague_and_both_answers_are_kept(admin, engineer, busy):
    query = engineer.next_query(busy)
    let_leases_run_out()
    assert admin.next_query(busy)["id"] == query["id"]

    assert engineer.answer(query, "cold")["records"] == 1
    assert admin.answer(query, "normal")["records"] == 0
    assert admin.get(f"streams/deck/records/{query['record']['id']}/")["label"] == "cold"
    assert [event.details["label"] for event in Event.objects.filter(action="labeled")] == ["cold", "normal"]
    assert admin.get("streams/deck/")["budget_spent"] == 1


def test_a_late_answer_is_stored_without_exceeding_the_budget(admin, engineer, busy):
    late = engineer.next_query(busy)
    let_leases_run_out()
    admin.post(f"queue/{admin.next_query(busy)['id']}/skip/")
    settle()
    while query := admin.next_query(busy):
        admin.answer(query, "normal")

    assert engineer.answer(late, "cold")["records"] == 1
    described = admin.get("streams/deck/")
    assert (described["budget_spent"], described["labels"]) == (3, 9)


def test_a_resent_answer_is_stored_and_charged_once(engineer, busy):
    query = engineer.next_query(busy)
    assert engineer.answer(query, "cold") == engineer.answer(query, "cold")
    assert engineer.get("streams/deck/")["budget_spent"] == 1


def test_nobody_answers_a_query_they_never_held(admin, engineer, busy):
    query = engineer.next_query(busy)
    assert admin.call("POST", f"queue/{query['id']}/label/", {"label": "cold"}).status_code == 409


def test_a_skipped_record_costs_nothing_and_is_not_asked_again(engineer, busy):
    skipped = engineer.next_query(busy)
    engineer.post(f"queue/{skipped['id']}/skip/")
    settle()
    asked = [engineer.next_query(busy)["record"]["id"] for _ in range(3)]
    assert skipped["record"]["id"] not in asked


def test_undo_refunds_the_answer_and_asks_again(engineer, busy):
    query = engineer.next_query(busy)
    event = engineer.answer(query, "cold")["event"]
    again = engineer.post(f"streams/deck/events/{event}/undo/")["query"]
    assert (again["id"], again["record"]["label"]) == (query["id"], None)
    assert engineer.get("streams/deck/")["budget_left"] == 3
    assert engineer.answer(again, "normal")["records"] == 1


def test_a_second_opinion_goes_to_someone_else_and_overwrites_nothing(engineer, busy):
    query = engineer.next_query(busy)
    record = query["record"]["id"]
    engineer.answer(query, "cold")
    engineer.post(f"streams/deck/records/{record}/second-opinion/", {"note": "ice on the bearing?"})
    settle()
    assert engineer.next_query(busy)["record"]["id"] != record

    colleague = add_user("colleague", "engineer")
    opinion = colleague.next_query(busy)
    assert opinion["record"]["id"] == record
    assert "ice on the bearing?" in opinion["reason"]
    assert colleague.answer(opinion, "normal")["records"] == 0


def test_a_query_is_not_handed_out_once_its_record_is_labeled(engineer, busy):
    record = Query.objects.get(rank=0).record_id
    engineer.post(f"streams/deck/records/{record}/label/", {"label": "normal"})
    assert engineer.next_query(busy)["record"]["id"] != record


def test_the_reason_names_the_feature_that_drives_it(admin, engineer, stream):
    admin.push(stream, readings(40, label="normal"))
    admin.push(stream, readings(10, [0, -9], start=40))
    reason = engineer.next_query(stream)["reason"]
    assert "f2 is" in reason
    assert "deviations below normal" in reason


def test_the_queue_refills_while_leases_are_taken(admin, engineer, busy):
    admin.patch("streams/deck/", {"budget": {"labels": 30, "unit": "total"}})
    settle()
    leased = set()
    while query := engineer.next_query(busy):
        leased.add(query["record"]["id"])
        settle()
    assert len(leased) == 30

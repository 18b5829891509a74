from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling import alerts, records, scoring
from labeling.locks import locked
from labeling.models.alerts import Alert, Watch
from labeling.records import Rows
from labeling.times import to_microseconds
from models_engine.learning import Request
from tests.client import readings, settle

CRACKED = 30


@pytest.fixture
def cracked(admin, stream):
    """A severe state, learned from old history."""
    state = admin.post("streams/deck/states/", {"name": "cracked", "severity": "severe"})
    history = [readings(30, CRACKED, label="cracked"), readings(30, start=30, label="normal")]
    admin.push(stream, history[0] + history[1])
    return state["id"]


def ongoing(kind="severe"):
    """For each alert of the kind, oldest first, whether it goes on."""
    return [alert.ended_at is None for alert in Alert.objects.filter(kind=kind).order_by("pk")]


def review(stream, clock, states, novelty=0.0, blocked=(), step=timedelta(minutes=1)):
    """Hand the alerts one scoring step, with scores of the test's choosing."""
    count = len(states)
    times = np.array([to_microseconds(clock.now + step * (place + 1)) for place in range(count)], np.int64)
    clock.now += step * count
    ids, none = np.full(count, stream.first_id + 1), np.zeros(count, np.int64)
    scores = np.array(states, np.int64), np.ones(count), np.broadcast_to(novelty, count)
    with locked(stream.pk) as fresh:
        alerts.review(fresh, Rows(ids, times, np.zeros((count, 2)), none, none, *scores), list(blocked))


def test_entering_a_severe_state_is_one_alert_until_calm_returns(admin, viewer, engineer, cracked, live):
    live(10)
    assert ongoing() == []
    for _ in range(3):
        live(4, CRACKED)
        live(6)
    (alert,) = (one for one in viewer.get("alerts/")["results"] if one["kind"] == "severe")
    assert "“cracked”" in alert["message"]
    assert admin.get(f"streams/deck/records/{alert['record']}/")["on_arrival"]["state"] == "cracked"

    address = f"streams/deck/alerts/{alert['id']}/acknowledge/"
    assert engineer.post(address, {"note": "crew sent"})["acknowledged_by"] == "engineer"
    assert admin.post(address, {})["note"] == "crew sent"
    live(4, CRACKED)
    assert ongoing() == [True]
    assert alert["id"] not in [one["id"] for one in viewer.get("alerts/")["results"]]
    assert alert["id"] in [one["id"] for one in viewer.get("alerts/?status=all&stream=deck")["results"]]
    live(40)
    live(4, CRACKED)
    assert ongoing() == [False, True]


def test_old_history_pages_nobody(admin, stream, cracked, clock):
    admin.patch("streams/deck/", {"budget": {"labels": 0, "unit": "total"}})
    for origin in (clock.now - timedelta(days=400), clock.now - timedelta(days=2)):
        admin.push(stream, readings(50, -80, origin=origin) + readings(50, CRACKED, start=50, origin=origin))
    admin.post("streams/deck/periods/", {"start": "2024-01-01", "end": clock.now.isoformat(), "label": "cracked"})
    settle()
    assert Watch.objects.get().silent_at is None
    assert not Alert.objects.exists()


def test_a_late_record_is_not_the_present_and_a_wrong_clock_blinds_nothing(admin, stream, cracked, live, clock):
    live(60, label="normal")
    admin.push(stream, readings(3, label="cracked", origin=clock.now - timedelta(minutes=50, seconds=30)))
    admin.push(stream, readings(1, label="normal", origin=clock.now + timedelta(days=900)))
    assert ongoing() == []
    live(1, label="cracked")
    assert ongoing() == [True]


def test_a_label_on_the_present_alerts_and_taking_it_back_ends_the_episode(admin, stream, cracked, live):
    live(10, label="normal")
    newest = admin.records(stream)[-1]["id"]
    given = admin.post(f"streams/deck/records/{newest}/label/", {"label": "cracked"})
    settle()
    assert Alert.objects.get().record_id == newest
    admin.post(f"streams/deck/events/{given['event']}/undo/")
    settle()
    assert ongoing() == [False]


def test_alerts_follow_a_change_of_severity_and_a_worse_state_is_news(admin, stream, cracked, live):
    live(3, CRACKED, label="cracked")
    live(3, -50, label="collapsed")
    admin.patch(f"streams/deck/states/{stream.states.get(name='collapsed').pk}/", {"severity": "failure"})
    settle()
    assert ongoing() == [True, True]
    admin.patch(f"streams/deck/states/{cracked}/", {"severity": "watch"})
    settle()
    assert ongoing() == [False, True]


def test_learning_the_stream_afresh_repeats_no_alert(admin, stream, cracked, live, monkeypatch):
    live(3, CRACKED, label="cracked")
    live(40)
    live(10, CRACKED)
    assert ongoing() == [False, True]
    monkeypatch.setattr(scoring, "STEP", 25)
    admin.patch("streams/deck/", {"model": "naive-bayes"})
    settle()
    assert ongoing() == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_episodes_match_a_record_by_record_reference(stream, cracked, clock, seed):
    random = np.random.default_rng(seed)
    calms = random.choice([0, 1, 5, 24, 29, 30, 31, 70], 12)
    signs = np.concatenate([[True] + [False] * calm for calm in calms])
    # A step begins at most one episode, so the steps are kept shorter than a calm.
    cuts = np.cumsum(random.integers(1, 25, len(signs)))
    for part in np.split(signs, cuts[cuts < len(signs)]):
        review(stream, clock, np.where(part, cracked, 0))
    assert ongoing() == [False] * int((calms >= 30).sum()) + [True] * int(calms[-1] < 30)


def test_a_state_that_returns_each_night_is_one_episode_and_a_slow_stream_ends_one_in_a_week(stream, cracked, clock):
    for _ in range(4):
        review(stream, clock, [cracked] + [0] * 23, step=timedelta(hours=1))
    assert ongoing() == [True]
    for _ in range(7):
        review(stream, clock, [0], step=timedelta(days=1))
    assert ongoing() == [False]


def test_only_a_run_of_unfamiliar_records_alerts(stream, cracked, clock):
    review(stream, clock, [0] * 12, novelty=[0.9, 0.9, 0.9, 0.9, 0.1, 0.9, 0.9, 0.9, 0.9, 0.1, 0.9, 0.9])
    review(stream, clock, [0] * 2, novelty=0.9)
    assert ongoing("unfamiliar") == []
    for _ in range(3):
        review(stream, clock, [0], novelty=0.9)
        assert ongoing("unfamiliar") == [True]


def test_something_new_without_budget_alerts_on_both_counts(admin, cracked, live):
    admin.patch("streams/deck/", {"budget": {"labels": 0, "unit": "total"}})
    live(10, label="normal")
    for _ in range(3):
        live(6, -80)
    assert (ongoing("unfamiliar"), ongoing("budget")) == ([True], [True])


def test_a_blocked_query_is_one_episode_while_budget_trickles_in_and_ends_with_a_top_up(admin, stream, live, clock):
    live(1)
    urgent = Request(stream.first_id + 1, "novel", "It is new.", urgent=True)
    for _ in range(5):
        review(stream, clock, [0] * 5, blocked=[urgent])
        review(stream, clock, [0] * 10)
    assert ongoing("budget") == [True]
    admin.post("streams/deck/top-up/", {"labels": 20})
    settle()
    assert ongoing("budget") == [False]


def test_a_quiet_step_costs_one_query(stream, cracked, live):
    live(5, label="normal")
    with locked(stream.pk) as fresh:
        newest = records.read(fresh, records.between(fresh, fresh.stored - 1))
        with CaptureQueriesContext(connection) as queries:
            alerts.review(fresh, newest, [])
            alerts.review(fresh, newest[:0], [])
    assert len(queries) == 2

import numpy as np
import pytest
from django.utils import timezone

from labeling import hindsight, learners, scoring
from labeling.models import Checkpoint, Record, Stream
from models_engine.learning import Learner
from tests.client import readings, settle


def label_counts(stream):
    return [profile.labels for profile in learners.current(Stream.objects.get(pk=stream.pk)).profiles()]


def test_a_stream_is_unsettled_until_the_work_is_done(admin, stream):
    admin.post("streams/deck/records/", readings(5))
    assert not admin.get("streams/deck/")["settled"]
    settle()
    assert admin.get("streams/deck/")["settled"]


def test_repeating_a_step_learns_nothing_twice(admin, stream):
    admin.push(stream, readings(5, label="normal"))
    before = admin.records(stream)
    for _ in range(3):
        Stream.objects.update(caught_up=0)
        scoring.advance(stream.pk)
    assert label_counts(stream) == [5]
    assert admin.records(stream) == before


def test_of_two_workers_on_one_stream_only_one_commits(admin, stream, monkeypatch):
    admin.post("streams/deck/records/", readings(5, label="normal"))
    observe = Learner.observe

    def overtaken(learner, records):
        monkeypatch.undo()
        scoring.advance(stream.pk)
        return observe(learner, records)

    monkeypatch.setattr(Learner, "observe", overtaken)
    scoring.advance(stream.pk)
    assert Stream.objects.get().steps == 1
    assert label_counts(stream) == [5]


def test_a_label_given_during_a_step_is_learned_by_the_next(admin, stream, monkeypatch):
    admin.post("streams/deck/records/", readings(5, label="normal"))
    observe = Learner.observe

    def interrupted(learner, records):
        monkeypatch.undo()
        admin.post(f"streams/deck/records/{records.ids[0]}/label/", {"label": "cold"})
        return observe(learner, records)

    monkeypatch.setattr(Learner, "observe", interrupted)
    assert scoring.advance(stream.pk) is not scoring.Next.NOTHING
    settle()
    assert label_counts(stream) == [4, 1]


@pytest.mark.parametrize("damage", [b"", b"not a learner"])
def test_an_unreadable_checkpoint_is_rebuilt_from_records_and_labels(admin, sensor, stream, damage):
    admin.push(stream, readings(20, label="normal") + readings(20, 9, start=20, label="damaged"))
    Checkpoint.objects.update(data=damage)
    learners._cache.clear()
    sensor.push(stream, readings(5, 9, start=40))
    assert label_counts(stream) == [20, 20]
    assert admin.records(stream)[-1]["state"] == "damaged"


def test_a_failing_stream_is_reported_and_recovers(admin, stream, monkeypatch):
    admin.post("streams/deck/records/", readings(5))
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "observe", lambda *_: 1 / 0)
        scoring.advance(stream.pk)
    assert "ZeroDivisionError" in admin.get("streams/deck/")["failure"]
    Stream.objects.update(due_at=timezone.now())
    scoring.advance(stream.pk)
    described = admin.get("streams/deck/")
    assert (described["failure"], described["settled"]) == ("", True)


def test_history_imported_without_labels_gets_states_throughout(admin, stream, monkeypatch):
    for module, name, size in ((scoring, "STEP", 64), (hindsight, "REACH", 20), (hindsight, "REVISIT", 64)):
        monkeypatch.setattr(module, name, size)
    admin.push(stream, readings(200) + readings(200, 12, start=200))
    ids = [record["id"] for record in admin.records(stream)]
    for row, name in ((5, "normal"), (10, "normal"), (390, "damaged"), (395, "damaged")):
        admin.post(f"streams/deck/records/{ids[row]}/label/", {"label": name})
        settle()
    states = np.array([record["state"] for record in admin.records(stream)])
    assert np.mean(states == np.repeat(["normal", "damaged"], 200)) > 0.98
    assert not Record.objects.exclude(arrival_state=0).exists()

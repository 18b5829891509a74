"""The sweep, jobs and the embedded worker."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from labeling import background, embedded, jobs, scoring, sweep
from labeling.models import Job, Stream
from models_engine.errors import InputError
from tests.client import readings, settle
from tests.processes import wait_until

done = []


def note(progress=None, text="chore"):
    done.append(text)


def fail(progress=None, kind="bug"):
    raise {"input": InputError("Too few rows."), "outage": OperationalError(), "bug": KeyError("private")}[kind]


@pytest.fixture(autouse=True)
def _nothing_done():
    done.clear()


@pytest.fixture
def woken(monkeypatch):
    calls = []
    monkeypatch.setattr(background, "wake", lambda task, subject: calls.append((task, subject)))
    return calls


def test_the_sweep_wakes_what_is_pending_but_not_announced(sensor, stream, woken):
    sensor.post("streams/deck/records/", readings(3))
    job = jobs.start(note, stream.structure_id, None)
    woken.clear()
    sweep.wake_pending({background.message_id(background.ADVANCE, stream.pk)})
    sweep.wake_pending({background.message_id(background.RUN_JOB, job.pk)})
    settle()
    sweep.wake_pending()
    assert woken == [(background.RUN_JOB, job.pk), (background.ADVANCE, stream.pk)]


def test_a_failed_stream_is_woken_only_when_its_retry_is_due(stream, woken):
    Stream.objects.update(changes=5, failure="KeyError", due_at=timezone.now() + timedelta(seconds=30))
    sweep.wake_pending()
    assert not woken
    Stream.objects.update(due_at=timezone.now())
    sweep.wake_pending()
    assert woken == [(background.ADVANCE, stream.pk)]


def test_a_failing_chore_does_not_stop_the_next(db, settings):
    settings.CHORES = [f"{__name__}.fail", f"{__name__}.note"]
    sweep.run_chores()
    assert done == ["chore"]


def test_a_job_that_is_woken_twice_runs_once(stream):
    job = jobs.start(note, stream.structure_id, None, text="fit")
    jobs.run(job.pk)
    jobs.run(job.pk)
    assert done == ["fit"]


@pytest.mark.parametrize(("kind", "error"), [("input", "Too few rows."), ("bug", "An internal error (KeyError)")])
def test_a_failed_job_says_why(stream, kind, error):
    jobs.start(fail, stream.structure_id, None, kind=kind)
    settle()
    assert Job.objects.get(status="failed").error.startswith(error)


def test_an_interrupted_job_is_run_again_but_not_for_ever(stream):
    job = jobs.start(fail, stream.structure_id, None, kind="outage")
    for _ in range(jobs.MAX_ATTEMPTS):
        with pytest.raises(OperationalError):
            jobs.run(job.pk)
        assert not jobs.due()
        Job.objects.update(alive_at=timezone.now() - 2 * jobs.PRESUMED_DEAD_AFTER)
    jobs.run(job.pk)
    assert "given up" in Job.objects.get(status="failed").error


def test_a_long_backlog_or_a_failing_stream_does_not_hold_up_the_others(transactional_db, admin, monkeypatch):
    large, broken, small = (admin.add_stream(slug) for slug in ("a-large", "b-broken", "c-small"))
    for stream, count in ((large, 50), (broken, 5), (small, 5)):
        admin.post(f"streams/{stream.slug}/records/", readings(count))
    work = scoring._work

    def watched(stream, live):
        done.append(stream.slug)
        return fail() if stream == broken else work(stream, live)

    monkeypatch.setattr(scoring, "STEP", 10)
    monkeypatch.setattr(scoring, "_work", watched)
    with embedded.working():
        wait_until(lambda: not sweep.pending_streams(), "the worker")
    assert done.index("c-small") < len(done) - 1 - done[::-1].index("a-large")
    assert done.count("b-broken") == 1
    assert "KeyError" in admin.get("streams/b-broken/")["failure"]

"""The background work as Celery tasks. None is retried or acknowledged late: the sweep makes up for any loss."""

from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task

from labeling import background, broker, jobs, scoring, sweep


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        sweep.report(error, what)


@shared_task(name=background.ADVANCE)
def advance(stream_id: int) -> None:
    with _reported(f"Stream {stream_id}"):
        # One step per message, so that a long backlog goes to the back of the line.
        if scoring.advance(stream_id) is not scoring.Next.NOTHING:
            background.wake(background.ADVANCE, stream_id)


@shared_task(name=background.RUN_JOB)
def run_job(job_id: int) -> None:
    with _reported(f"Job {job_id}"):
        jobs.run(job_id)


@shared_task
def wake_pending() -> None:
    with _reported("The sweep"):
        sweep.wake_pending(broker.announced())


@shared_task
def run_chores() -> None:
    with _reported("Periodic work"):
        sweep.run_chores()

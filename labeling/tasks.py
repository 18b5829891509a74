"""The background work as Celery tasks."""

from celery import shared_task

from labeling import background, jobs, scoring, sweep


@shared_task(name=background.ADVANCE)
def advance(stream_id: int) -> None:
    # One step per message, so that a long backlog goes to the back of the line.
    if scoring.advance(stream_id) is not scoring.Next.NOTHING:
        background.wake(background.ADVANCE, stream_id)


@shared_task(name=background.RUN_JOB)
def run_job(job_id: int) -> None:
    jobs.run(job_id)


@shared_task
def wake_pending() -> None:
    sweep.wake_pending()


@shared_task
def run_chores() -> None:
    sweep.run_chores()

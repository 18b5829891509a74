"""Long work in the background, with progress. A job whose worker died is run again, so it must be repeatable."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from labeling import background
from labeling.locks import writing
from labeling.models import Job, User
from models_engine.errors import InputError

HEARTBEAT_SECONDS = 0.5
PRESUMED_DEAD_AFTER = timedelta(seconds=30)
MAX_ATTEMPTS = 5

Progress = Callable[[float], None]
"""Takes the share of the work that is done. It only notes the number, so call it as often as is handy."""

log = logging.getLogger(__name__)


def start(function: Callable[..., None], structure_id: int, user: User | None, **arguments: Any) -> Job:
    """Have `function(progress, **arguments)` run once the transaction commits. The arguments must suit JSON."""
    name = f"{function.__module__}.{function.__name__}"
    job = Job.objects.create(structure_id=structure_id, user=user, function=name, arguments=arguments)
    background.wake(background.RUN_JOB, job.pk)
    return job


def due() -> QuerySet[Job]:
    abandoned = Q(status=Job.Status.RUNNING, alive_at__lt=timezone.now() - PRESUMED_DEAD_AFTER)
    return Job.objects.filter(Q(status=Job.Status.WAITING) | abandoned)


def run(job_id: int) -> None:
    with writing():
        claim = {"status": Job.Status.RUNNING, "alive_at": timezone.now(), "attempts": F("attempts") + 1}
        if not due().filter(pk=job_id).update(**claim):
            return
        job = Job.objects.get(pk=job_id)
    result: dict[str, Any] = {"status": Job.Status.DONE, "progress": 1}
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise InputError(f"The work was interrupted {MAX_ATTEMPTS} times, so it was given up.")
        with _heartbeat(job) as progress:
            import_string(job.function)(progress, **job.arguments)
    except (InterfaceError, OperationalError):
        raise  # The database is away. The job will look abandoned, and run again.
    except InputError as error:
        result = {"status": Job.Status.FAILED, "error": str(error)}
    except Exception as error:
        log.exception("Job %s failed", job.pk)
        result = {"status": Job.Status.FAILED, "error": f"An internal error ({type(error).__name__}); see the log."}
    with writing():
        Job.objects.filter(pk=job.pk).update(**result)


@contextmanager
def _heartbeat(job: Job) -> Iterator[Progress]:
    """Store the progress from a thread, which also shows that a long silent computation is alive."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                with writing():
                    Job.objects.filter(pk=job.pk).update(alive_at=timezone.now(), progress=job.progress)
            except (InterfaceError, OperationalError):
                connection.close()  # The next beat connects again.
        connection.close()

    thread = threading.Thread(target=beat, name=f"job-{job.pk}-heartbeat", daemon=True)
    thread.start()
    try:
        yield lambda share: setattr(job, "progress", share)
    finally:
        finished.set()
        thread.join()

"""Waking the background work. A wake-up carries no data and may be lost: the sweep finds whatever is pending."""

import logging
import time
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from labeling import sql
from labeling.models import Stream

ADVANCE, RUN_JOB = "labeling.tasks.advance", "labeling.tasks.run_job"
PAUSE_SECONDS = 5
"""After a failed publish, nothing waits for Redis again this long."""

local: dict[str, Callable[[int], None]] = {}
"""The threads of this process that take a task's wake-ups, where there are any."""

log = logging.getLogger(__name__)
_paused_until = 0.0


def changed(stream: Stream, *fields: str) -> None:
    """Save fields of a locked stream, and mark it as having work. It is woken once the transaction commits."""
    if stream.settled:  # Otherwise a worker is on its way, and looks again before it leaves.
        wake(ADVANCE, stream.pk)
        stream.waiting_since, fields = timezone.now(), (*fields, "waiting_since")
    stream.changes += 1
    sql.save(stream, *fields, "changes")


def wake(task: str, subject: int) -> None:
    transaction.on_commit(partial(local.get(task) or partial(publish, task), subject))


def publish(task: str, subject: int) -> None:
    """Send a wake-up to the Celery workers, if there are any."""
    global _paused_until
    if settings.REDIS_URL and time.monotonic() >= _paused_until:
        from celery import current_app

        try:
            current_app.send_task(task, [subject], task_id=message_id(task, subject), retry=False, ignore_result=True)
        except Exception as error:  # The work is safe in the database, so no failure here may fail the caller.
            _paused_until = time.monotonic() + PAUSE_SECONDS
            log.warning("Could not reach Redis (%s); the sweep will catch up", type(error).__name__)


def message_id(task: str, subject: int) -> str:
    """What the sweep recognises a waiting wake-up by."""
    return f"{task}:{subject}"

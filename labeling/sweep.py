"""Finding the work that no wake-up announced: after a crash, a lost message, or just the passing of time."""

import logging
from collections.abc import Container

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, connection
from django.db.models import Case, F, Q, When
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string

from labeling import background, jobs
from labeling.locks import working_on, writing
from labeling.models import Stream

CHORES_LOCK = -1
"""Taken like a stream's, under a number that no stream has."""

log = logging.getLogger(__name__)


def wake_pending(announced: Container[str] = ()) -> None:
    """Wake every stream and job that has work, but for those whose `message_id` is waiting in Redis already."""
    due = Stream.objects.filter(due_at__lte=timezone.now()).order_by()
    if due.exists():
        with writing():
            # A stream that an import holds must not keep the others waiting; the next sweep gets it.
            free = due.select_for_update(skip_locked=True, no_key=connection.vendor == "postgresql")
            since = Case(When(changes=F("caught_up"), then=Now()), default=F("waiting_since"))
            woken = Stream.objects.filter(pk__in=free.values("pk"))
            woken.update(changes=F("changes") + 1, due_at=None, waiting_since=since)
    pending = {background.ADVANCE: pending_streams(), background.RUN_JOB: jobs.due().values_list("pk", flat=True)}
    for task, subjects in pending.items():
        for subject in subjects:
            if background.message_id(task, subject) not in announced:
                background.wake(task, subject)


def pending_streams() -> list[int]:
    """Those with work to do, but for a failed stream that waits for its retry."""
    unsettled = ~Q(changes=F("caught_up"))
    revisiting = Q(label_count__gt=0, revisited__lt=F("stateless"))
    waiting = ~Q(failure="") & Q(due_at__isnull=False)
    return list(Stream.objects.filter(unsettled | revisiting).exclude(waiting).values_list("pk", flat=True))


def run_chores() -> None:
    """Call each of `settings.CHORES`, unless the last round is still at it. One that fails does not stop the others."""
    with working_on(CHORES_LOCK) as held:
        for name in settings.CHORES if held else ():
            try:
                import_string(name)()
            except (InterfaceError, OperationalError):
                raise
            except Exception:
                log.exception("%s failed", name)


def report(error: Exception, what: str) -> None:
    """Log a failure that the sweep will make up for. An outage takes one line, since it repeats every second."""
    if isinstance(error, InterfaceError | OperationalError):
        log.error("%s waits for the database: %s", what, str(error).partition("\n")[0])
    else:
        log.error("%s failed, and will be tried again", what, exc_info=error)
    close_old_connections()

"""Finding the work that no wake-up announced: after a crash, a lost message, or just the passing of time."""

import logging

from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone
from django.utils.module_loading import import_string

from labeling import background, jobs
from labeling.locks import writing
from labeling.models import Stream

log = logging.getLogger(__name__)


def wake_pending() -> None:
    due = Stream.objects.filter(due_at__lte=timezone.now())
    for stream_id in list(due.values_list("pk", flat=True)):
        with writing():
            due.filter(pk=stream_id).update(changes=F("changes") + 1, due_at=None)
    for stream_id in pending_streams():
        background.wake(background.ADVANCE, stream_id)
    for job_id in jobs.due().values_list("pk", flat=True):
        background.wake(background.RUN_JOB, job_id)


def pending_streams() -> list[int]:
    """Those with work to do, but for a failed stream that waits for its retry."""
    unsettled = ~Q(changes=F("caught_up"))
    revisiting = Q(label_count__gt=0, revisited__lt=F("stateless"))
    waiting = ~Q(failure="") & Q(due_at__isnull=False)
    return list(Stream.objects.filter(unsettled | revisiting).exclude(waiting).values_list("pk", flat=True))


def run_chores() -> None:
    """Call each of `settings.CHORES`. One that fails does not stop the others."""
    for name in settings.CHORES:
        try:
            import_string(name)()
        except Exception:
            log.exception("%s failed", name)

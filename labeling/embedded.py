"""The background work as threads of the web process, for a deployment without Redis."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connection

from labeling import background, jobs, scoring, sweep

JOB_THREADS = 2
SWEEP_SECONDS = 1
CHORE_SECONDS = 5
GATHER_SECONDS = 0.05
"""While records keep coming, they are left to gather this long, because one step for many costs little more."""

log = logging.getLogger(__name__)


class Agenda:
    """Ids that wait their turn, each at most once."""

    def __init__(self) -> None:
        self._due: dict[int, float] = {}
        self._changed = threading.Condition()
        self._closed = False

    def add(self, subject: int, delay: float = 0) -> None:
        with self._changed:
            self._due.setdefault(subject, time.monotonic() + delay)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def take(self) -> int | None:
        """Wait for the next id that is due. None once closed."""
        with self._changed:
            while not self._closed:
                subject = min(self._due, key=self._due.__getitem__, default=None)
                wait = None if subject is None else self._due[subject] - time.monotonic()
                if subject is not None and wait is not None and wait <= 0:
                    del self._due[subject]
                    return subject
                self._changed.wait(wait)
            return None


@contextmanager
def working() -> Iterator[None]:
    """Do the background work until the block ends."""
    streams, waiting_jobs, stopping = Agenda(), Agenda(), threading.Event()

    def advance(stream_id: int) -> None:
        following = scoring.advance(stream_id)
        if following is not scoring.Next.NOTHING:
            streams.add(stream_id, GATHER_SECONDS if following is scoring.Next.ARRIVALS else 0)

    def serve(agenda: Agenda, task: Callable[[int], None]) -> None:
        while (subject := agenda.take()) is not None:
            _attempt(task, subject)
        connection.close()

    def repeat(task: Callable[[], None], seconds: float) -> None:
        while not stopping.is_set():
            _attempt(task)
            stopping.wait(seconds)
        connection.close()

    threads = [
        threading.Thread(target=serve, args=(streams, advance), name="scoring"),
        threading.Thread(target=repeat, args=(sweep.wake_pending, SWEEP_SECONDS), name="sweep"),
        threading.Thread(target=repeat, args=(sweep.run_chores, CHORE_SECONDS), name="chores"),
        *(threading.Thread(target=serve, args=(waiting_jobs, jobs.run), name="jobs") for _ in range(JOB_THREADS)),
    ]
    background.local.update({background.ADVANCE: streams.add, background.RUN_JOB: waiting_jobs.add})
    for thread in threads:
        thread.daemon = True
        thread.start()
    try:
        yield
    finally:
        background.local.clear()
        stopping.set()
        streams.close()
        waiting_jobs.close()
        # Work that takes longer is cut off, which is safe: it is done again after the restart.
        deadline = time.monotonic() + 5
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def _attempt(task: Callable[..., None], *arguments: int) -> None:
    try:
        task(*arguments)
    except Exception:
        log.exception("Background work failed; the sweep will try again")
        close_old_connections()

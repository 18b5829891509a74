"""The threads of the web process: they do the background work, or with Redis only pass the wake-ups on."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from django.db import connection

from labeling import background, jobs, scoring, sql, sweep, write_ahead_log

JOB_THREADS = 2
SWEEP_SECONDS = 1
CHORE_SECONDS = 5
GATHER_SECONDS, LULL_SECONDS = 0.25, 0.012
"""Records that keep coming are left to gather that long, or until a lull: one step for many costs little more."""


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

    gathering: dict[int, tuple[float, object]] = {}

    def advance(stream_id: int) -> None:
        deadline, before = gathering.pop(stream_id, (0, None))
        if time.monotonic() > deadline or (changes := _changes(stream_id)) == before:
            following = scoring.advance(stream_id)
            if following is scoring.Next.BACKLOG:
                streams.add(stream_id)
            if following is not scoring.Next.ARRIVALS:
                return
            deadline, changes = time.monotonic() + GATHER_SECONDS, _changes(stream_id)
        gathering[stream_id] = deadline, changes
        streams.add(stream_id, LULL_SECONDS)

    def repeat(task: Callable[[], None], seconds: float) -> None:
        while not stopping.is_set():
            _attempt(task)
            stopping.wait(seconds)
        connection.close()

    loops = [
        partial(_serve, streams, advance),
        *[partial(_serve, waiting_jobs, jobs.run)] * JOB_THREADS,
        partial(repeat, sweep.wake_pending, SWEEP_SECONDS),
        partial(repeat, sweep.run_chores, CHORE_SECONDS),
        partial(repeat, write_ahead_log.empty_if_idle, SWEEP_SECONDS),
    ]
    with _running({background.ADVANCE: streams, background.RUN_JOB: waiting_jobs}, loops):
        try:
            yield
        finally:
            stopping.set()
    _attempt(write_ahead_log.empty)


@contextmanager
def relaying() -> Iterator[None]:
    """Pass wake-ups on to Redis until the block ends, so that no request waits for it."""
    agendas = {task: Agenda() for task in (background.ADVANCE, background.RUN_JOB)}
    with _running(agendas, [partial(_serve, agendas[task], partial(background.publish, task)) for task in agendas]):
        yield


@contextmanager
def _running(agendas: dict[str, Agenda], loops: Sequence[Callable[[], None]]) -> Iterator[None]:
    """Send this process's wake-ups to the agendas, and give each loop a thread."""
    background.local.update({task: agenda.add for task, agenda in agendas.items()})
    threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        background.local.clear()
        for agenda in agendas.values():
            agenda.close()
        # Work that takes longer is cut off, which is safe: it is done again after the restart.
        deadline = time.monotonic() + 5
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def _changes(stream_id: int) -> object:
    return sql.rows("SELECT changes FROM labeling_stream WHERE id = %s", [stream_id])


def _serve(agenda: Agenda, task: Callable[[int], None]) -> None:
    while (subject := agenda.take()) is not None:
        _attempt(task, subject)
    connection.close()


def _attempt(task: Callable[..., None], *arguments: int) -> None:
    try:
        task(*arguments)
    except Exception as error:
        sweep.report(error, "Background work")

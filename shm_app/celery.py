"""The Celery app. docker-compose.yml has the commands that start its workers."""

import os
import signal
import ssl
import threading
import time
from typing import Any

from celery import Celery, signals
from kombu import Queue
from kombu.transport.virtual import QoS

from labeling.broker import JOBS, PERIODIC, SCORING

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shm_app.settings")

# The sweep repeats a lost wake-up. kombu 5.7 would put a held one back into Redis, and crashes if that has just died.
FORGETFUL = {"ack_emulation": False}
QoS.restore_at_shutdown = False

url = os.environ.get("REDIS_URL", "").strip()
app = Celery("shm", broker=url or "redis://127.0.0.1", include=["labeling.tasks"])
app.set_default()
app.conf.update(
    task_ignore_result=True,
    task_queues=[Queue(name, routing_key=name) for name in (SCORING, JOBS, PERIODIC)],
    task_default_queue=PERIODIC,
    task_routes={"labeling.tasks.advance": {"queue": SCORING}, "labeling.tasks.run_job": {"queue": JOBS}},
    # Without timeouts, a frozen Redis would hang whoever publishes.
    broker_transport_options={"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0, **FORGETFUL},
    broker_connection_max_retries=None,
    broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss:") else None,
    worker_prefetch_multiplier=1,
    CELERY_DB_REUSE_MAX=10_000,  # By default Celery reconnects for every task, which costs more than a step.
    beat_scheduler="celery.beat:Scheduler",  # which, unlike the default, keeps no pickled file
    beat_schedule={
        "sweep": {"task": "labeling.tasks.wake_pending", "schedule": 2, "options": {"expires": 2}},
        "chores": {"task": "labeling.tasks.run_chores", "schedule": 5, "options": {"expires": 5}},
    },
)


@signals.setup_logging.connect
def keep_django_logging(**_: object) -> None:
    """With a receiver here, Celery leaves the logging as the settings made it, which hides secrets."""


@signals.worker_init.connect
def use_one_thread(**_: object) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # Streams advance in parallel by process.


@signals.worker_ready.connect
def end_if_broken(sender: Any, **_: object) -> None:
    """Have the service restarted. Celery does not replace a dead beat process, and can hang after a fatal error."""
    worker = sender.controller

    def watch() -> None:
        while not worker.exitcode and (not worker.beat or worker.beat.is_alive()):  # Beat cannot be joined.
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(10)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

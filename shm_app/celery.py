"""The Celery app: `celery -A shm_app.celery worker`, and one `celery -A shm_app.celery beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shm_app.settings")

app = Celery("shm", broker=os.environ.get("REDIS_URL"), include=["labeling.tasks"])
app.set_default()
app.conf.update(
    task_ignore_result=True,
    # Without timeouts, a frozen Redis would hang the request that publishes.
    broker_transport_options={"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0},
    beat_schedule={
        "wake pending": {"task": "labeling.tasks.wake_pending", "schedule": 2, "options": {"expires": 2}},
        "chores": {"task": "labeling.tasks.run_chores", "schedule": 5, "options": {"expires": 5}},
    },
)

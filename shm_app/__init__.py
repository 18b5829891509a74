"""Settings, URLs, the Celery app, the `shm` command and the studies."""

"""Start-up."""

from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class Site(AppConfig):
    name = "shm_app"

    def ready(self) -> None:
        if settings.REDIS_URL:  # Without Redis, Celery is never loaded.
            import_module("shm_app.celery")

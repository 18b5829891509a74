"""Migrate, then serve the app. Without REDIS_URL, also do the background work."""

import argparse
from contextlib import nullcontext

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)


def run(options: argparse.Namespace) -> None:
    application = get_wsgi_application()
    from labeling import embedded
    from shm_app.database import opened

    with opened(), nullcontext() if settings.REDIS_URL else embedded.working():
        print(f"Serving on http://{options.host}:{options.port}/", flush=True)
        waitress.serve(application, host=options.host, port=options.port, threads=8)

"""Migrate, then serve the app. Without REDIS_URL, also do the background work."""

import argparse

from django.conf import settings

from shm_app import server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> None:
    server.serve(options.host, options.port, announce)


def announce(address: str) -> None:
    from labeling import accounts

    address = settings.SITE_URL or address
    print(f"Serving on {address}/ until Ctrl+C", flush=True)
    if path := accounts.first_admin_path():
        print(f"To set up the first admin, open this one-time link: {address}{path}", flush=True)

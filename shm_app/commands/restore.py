"""Load a backup into the embedded database, or into the one of DATABASE_URL. Stop the server first."""

import argparse
import sys
from pathlib import Path

import django

from shm_app import database
from shm_app.backups import restoring, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="written by `shm backup`, or - for standard input")
    parser.add_argument("--replace", action="store_true", help="delete the data that the database holds now")


def run(options: argparse.Namespace) -> None:
    django.setup()
    with sys.stdin.buffer if options.file == "-" else Path(options.file).open("rb") as file, database.explained():
        counts = restoring.restore(file, replace=options.replace)
        database.migrate()
    print(f"Restored {summary(counts)}.", file=sys.stderr)

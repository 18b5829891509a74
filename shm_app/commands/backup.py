"""Write a consistent copy of all data, also while the server runs. It holds password hashes, so keep it private."""

import argparse
import sys
from pathlib import Path

from shm_app.backups import saving, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="where to write it, or - for standard output")


def run(options: argparse.Namespace) -> None:
    counts = saving.write(sys.stdout.buffer) if options.file == "-" else saving.save(Path(options.file))
    print(f"Backed up {summary(counts)}.", file=sys.stderr)

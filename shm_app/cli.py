"""The `shm` command. It imports only what the chosen command needs, so that help and file tools start at once."""

import argparse
import os
import sys
from importlib import import_module

from models_engine.errors import InputError

COMMANDS = {
    "demo": "serve a live simulated bridge",
    "serve": "serve the app",
    "adduser": "add a user",
    "import": "store and score a file of records",
    "export": "print a stream's records",
    "replay": "play a labeled file through the learner, to choose a budget",
    "backup": "write a consistent copy of all data",
    "restore": "load a backup",
    "baseline": "fit a regression baseline to a file",
    "prognosis": "fit or apply a model of the probability of failure",
    "plan": "propose the next test runs",
}
NEED_DATABASE = {"adduser", "import", "export", "backup"}
"""These find the database open and migrated. `demo`, `serve` and `restore` open it in their own way."""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shm_app.settings")
    # The matrices are small, so BLAS's threads would only spin against each other, and against the requests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    name = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if name in ("-h", "--help"):
        print("usage: shm COMMAND [--help]\n\nSHM Labeler: label the sensor records that teach the model most.\n")
        print(*(f"  {command:11}{summary}" for command, summary in COMMANDS.items()), sep="\n")
        print("\nDjango's own commands, such as migrate, check and changepassword, work too.")
    elif name in COMMANDS:
        try:
            run(name, sys.argv[2:])
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (InputError, OSError) as error:
            sys.exit(f"shm {name}: {error}")
        except KeyboardInterrupt:
            sys.exit(130)
    else:
        from django.core.management import execute_from_command_line

        execute_from_command_line()


def run(name: str, arguments: list[str]) -> None:
    if name in NEED_DATABASE:
        import django

        django.setup()
    command = import_module(f"shm_app.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"shm {name}", description=command.__doc__ or COMMANDS[name])
    command.add_arguments(parser)
    options = parser.parse_args(arguments)
    if name in NEED_DATABASE:
        from shm_app.database import opened

        with opened():
            command.run(options)
    else:
        command.run(options)

"""Add a user. In a terminal it asks for their password; otherwise it prints a link where they choose one."""

import argparse
import sys
from getpass import getpass

from django.conf import settings

from labeling import accounts, credentials, users
from labeling.locks import writing
from labeling.models import Role
from models_engine.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the name to sign in with")
    parser.add_argument(
        "--role", required=True, type=str.lower, choices=["admin", "engineer", "viewer"], help="on all structures"
    )
    parser.add_argument("--token", action="store_true", help="ask nothing, and print an API token")


def run(options: argparse.Namespace) -> None:
    name = users.free_name(options.name)
    password = _ask_password() if not options.token and sys.stdin.isatty() else ""
    with writing():
        user = users.create(name, Role[options.role.upper()], None)
        if options.token:
            outcome = f"API token: {credentials.issue_token(user, 'command line')[1]}"
        elif password:
            accounts.set_password(user, password)
            outcome = "They can sign in now."
        else:
            link = (settings.SITE_URL or "http://127.0.0.1:8000") + accounts.password_path(user, None)
            outcome = f"They choose a password within {accounts.LINK_DAYS} days at {link}"
    print(f"Added {name} as {options.role}. {outcome}")


def _ask_password() -> str:
    try:
        password = getpass("Password (leave empty for a link where they choose one): ")
        if password and getpass("Repeat it: ") != password:
            raise InputError("The two passwords differ.")
    except EOFError:
        raise InputError("No password was given.") from None
    return password

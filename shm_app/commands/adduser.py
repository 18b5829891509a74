"""Add a user."""

import argparse

from labeling import credentials
from labeling.models import Role, User


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--role", required=True, choices=["admin", "engineer", "viewer"])
    parser.add_argument("--token", action="store_true")


def run(options: argparse.Namespace) -> None:
    user = User.objects.create_user(options.name, role=Role[options.role.upper()])
    print(credentials.issue_token(user, "command line")[1])

import argparse

import pytest

from labeling.models import User
from models_engine.errors import InputError
from shm_app.commands import adduser
from tests.client import Api


@pytest.fixture
def add(db, capsys, monkeypatch):
    """Run the command and give its last word. With `typed` it has a terminal, where that is typed."""

    def run(*arguments, typed=None):
        monkeypatch.setattr("sys.stdin.isatty", lambda: typed is not None)
        monkeypatch.setattr(adduser, "getpass", lambda prompt: typed.pop(0))
        parser = argparse.ArgumentParser()
        adduser.add_arguments(parser)
        adduser.run(parser.parse_args(arguments))
        return capsys.readouterr().out.split()[-1]

    return run


def test_with_token_it_asks_nothing_and_ends_with_the_token(add):
    account = Api(add("script", "--role", "engineer", "--token", typed=[])).get("account/")
    assert (account["name"], account["role"], account["has_password"]) == ("script", "engineer", False)


def test_in_a_terminal_it_asks_for_the_password(add):
    add("owner", "--role", "admin", typed=["girder and rivet"] * 2)
    assert User.objects.get().check_password("girder and rivet")


@pytest.mark.parametrize("typed", [None, [""]])
def test_without_a_password_it_gives_a_link(add, client, typed):
    assert "Choose a password" in client.get(add("owner", "--role", "viewer", typed=typed)).text


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("Viewer", [], "already"),
        ("two words", [], "no spaces"),
        ("", [], "1 to 150"),
        ("owner", ["short", "short"], "too short"),
        ("owner", ["girder and rivet", "girder"], "differ"),
    ],
)
def test_a_refusal_names_its_cause_and_adds_nobody(add, viewer, name, typed, cause):
    with pytest.raises(InputError, match=cause):
        add(name, "--role", "admin", typed=typed)
    assert User.objects.count() == 1

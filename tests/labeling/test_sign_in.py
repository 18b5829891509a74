from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.test import Client
from django.utils import timezone

from labeling import accounts
from labeling.models import Role, User
from labeling.models.access import Link

PASSWORD = "girder rivet lantern"


def choose(client, link, password=PASSWORD, again=None, **more):
    return client.post(link, {"password": password, "again": again or password, **more})


def sign_in(client, name, password=PASSWORD, **more):
    return client.post("/sign-in/", {"username": name, "password": password, **more})


def signed_in(client):
    return client.get("/account/").status_code == 200


@pytest.fixture
def member(engineer):
    accounts.set_password(engineer.user, PASSWORD)
    return engineer


def test_the_first_admin_sets_themselves_up_once(db, client):
    link, from_another_start = accounts.first_admin_path(), accounts.first_admin_path()
    assert link.split("/")[2] not in str(list(Link.objects.values()))
    assert b"set-up link" in client.get("/sign-in/").content
    assert choose(client, link, username="owner").url == "/new-stream/"
    assert signed_in(client)
    assert User.objects.get().role == Role.ADMIN
    assert accounts.first_admin_path() is None
    assert [choose(Client(), spent, username="late").status_code for spent in (link, from_another_start)] == [410, 410]
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"password": "short"}, "too short"),
        ({"password": "password123"}, "too common"),
        ({"again": "something else"}, "differ"),
        ({"username": "two words"}, "no spaces"),
        ({"username": "Viewer"}, "already"),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_the_link(viewer, client, fields, cause):
    link = accounts.first_admin_path()
    assert cause in choose(client, link, **{"username": "owner"} | fields).text
    assert User.objects.count() == 1
    assert choose(client, link, username="owner").status_code == 302


def test_an_admin_with_only_a_token_can_claim_their_name(admin, client):
    choose(client, accounts.first_admin_path(), username="admin")
    assert User.objects.get().check_password(PASSWORD)


def test_the_first_admin_link_dies_when_an_admin_gets_a_password_another_way(admin, client):
    link = accounts.first_admin_path()
    accounts.set_password(admin.user, PASSWORD)
    assert client.get(link).status_code == 410


def test_a_sign_in_link_works_once_and_for_nothing_else(viewer, client):
    link = accounts.sign_in_path(viewer.user)
    for purpose in ("first-admin", "set-password"):
        assert client.get(link.replace("sign-in-once", purpose)).status_code == 410
    assert client.get(link).url == "/"
    assert signed_in(client)
    assert client.get(link).url == "/"
    assert Client().get(link).status_code == 410


def test_a_link_expires(viewer, client):
    link = accounts.password_path(viewer.user, None)
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert choose(client, link).status_code == 410


def test_a_reset_link_survives_a_preview_replaces_the_last_and_ends_other_sessions(admin, member, client):
    sign_in(client, "engineer")
    old, new = (admin.post(f"users/{member.user.pk}/link/")["link"] for _ in range(2))
    assert [Client().get(link).status_code for link in (old, new, new)] == [410, 200, 200]
    assert signed_in(client)
    choose(Client(), new, "another long phrase", username="admin")
    assert not signed_in(client)
    assert sign_in(client, "engineer", "another long phrase").status_code == 302
    assert not User.objects.get(username="admin").has_usable_password()


def test_signing_in_ignores_case_and_returns_only_to_this_site(member, client):
    assert sign_in(client, " Engineer", next="/alerts/").url == "/alerts/"
    assert sign_in(Client(), "engineer", next="https://elsewhere.invalid/").url == "/"


def test_signing_out_takes_a_post(member, client):
    sign_in(client, "engineer")
    assert client.get("/sign-out/").status_code == 405
    assert signed_in(client)
    client.post("/sign-out/")
    assert not signed_in(client)


def test_guessing_is_throttled_in_any_spelling_and_a_reset_link_gets_past_it(member, client):
    names = ["engineer", "Engineer", "ENGINEER", "engineer ", "engineeR"]
    assert [sign_in(client, name, "wrong").status_code for name in names] == [200, 200, 200, 200, 429]
    locked_out = sign_in(client, "engineer")
    assert locked_out.status_code == 429
    assert "10 minutes" in locked_out.text
    assert not signed_in(client)
    choose(client, accounts.password_path(member.user, None))
    assert signed_in(client)
    assert sign_in(Client(), "engineer").status_code == 302


def test_changing_the_password_needs_the_old_one_and_keeps_this_session(member, client):
    def change(current):
        return client.post(
            "/api/v1/account/password/", {"current": current, "password": "x y z 1 2 3"}, "application/json"
        )

    sign_in(client, "engineer")
    assert change("wrong").json() == {"detail": "The current password is wrong."}
    assert change(PASSWORD).status_code == 204
    assert signed_in(client)
    assert [change("wrong").status_code for _ in range(5)][-1] == 429
    assert "Too many" in change("x y z 1 2 3").json()["detail"]


def test_error_pages_say_what_to_do(member, client):
    sign_in(client, "engineer")
    assert "needs the admin role" in client.get("/users/").text
    assert "Check the address" in client.get("/nowhere/").text
    assert "Reload the page" in Client(enforce_csrf_checks=True).post("/sign-in/").text
    assert "Try again" in render_to_string("500.html")

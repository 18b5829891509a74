import threading

import pytest
from django.db import connection

from labeling import accounts, users
from labeling.errors import ConflictError
from labeling.models import Event, Structure, User
from tests.client import Api, add_user


def test_an_invited_user_gets_their_roles_and_a_link(admin, stream, client, settings):
    settings.SITE_URL = "https://shm.example.org"
    new = admin.post("users/", {"name": "owner", "email": "owner@example.org", "grants": {"bridge": "viewer"}})
    assert (new["role"], new["grants"], new["has_password"]) == ("none", {"bridge": "viewer"}, False)
    assert new["link"].startswith("https://shm.example.org/set-password/")
    client.post(new["link"].removeprefix(settings.SITE_URL), dict.fromkeys(["password", "again"], "girder and rivet"))
    assert [one["slug"] for one in client.get("/api/v1/streams/").json()] == ["deck"]
    assert new["link"].split("/")[-2] not in str(list(Event.objects.values()))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"name": "ADMIN"}, 409, "already"),
        ({"name": "<b>"}, 400, "letters, digits"),
        ({"name": "new", "email": "nowhere"}, 400, "email"),
        ({"name": "new", "role": "boss"}, 400, "role"),
        ({"name": "new", "grants": {"nothing": "viewer"}}, 400, "no structure"),
    ],
)
def test_a_bad_invitation_adds_nobody(admin, body, status, cause):
    response = admin.call("POST", "users/", body)
    assert (response.status_code, User.objects.count()) == (status, 1)
    assert cause in response.json()["detail"]


def test_deactivating_ends_sessions_tokens_and_links_but_keeps_the_user(admin, engineer, client):
    client.get(accounts.sign_in_path(engineer.user))
    link, address = accounts.password_path(engineer.user, None), f"users/{engineer.user.pk}/"
    admin.patch(address, {"active": False})
    assert client.get("/account/").status_code == 302
    assert admin.call("POST", f"{address}link/").status_code == 409
    assert admin.call("DELETE", address).status_code == 405
    assert admin.patch(address, {"active": True})["role"] == "engineer"
    assert engineer.call("GET", "account/").status_code == 401
    assert client.get(link).status_code == 410


@pytest.mark.parametrize("change", [{"role": "engineer"}, {"active": False}])
def test_the_last_admin_who_can_sign_in_stays(admin, change):
    address = f"users/{admin.user.pk}/"
    assert "last admin" in admin.call("PATCH", address, change).json()["detail"]
    accounts.set_password(admin.user, "girder and rivet")
    invited = add_user("invited", "admin")
    assert invited.call("PATCH", address, change).status_code == 409
    accounts.set_password(invited.user, "girder and rivet")
    assert invited.call("PATCH", address, change).status_code == 200


def test_two_admins_cannot_step_down_at_once(transactional_db):
    pair, refused = [add_user(name, "admin").user for name in ("first", "second")], []
    start = threading.Barrier(2)

    def step_down(user):
        start.wait()
        try:
            users.change(user, user, is_active=False)
        except ConflictError:
            refused.append(user)
        connection.close()

    threads = [threading.Thread(target=step_down, args=[user]) for user in pair]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(users.admins()) == refused
    assert len(refused) == 1


def test_a_structures_admin_gives_and_takes_roles_there(admin, stream):
    local, colleague = add_user("local"), add_user("colleague")
    admin.patch(f"users/{local.user.pk}/", {"grants": {"bridge": "admin"}})
    local.post("structures/bridge/members/", {"user": "Colleague", "role": "viewer"})
    assert {"user": "colleague", "role": "viewer"} in local.get("structures/bridge/members/")
    assert colleague.get("structures/") == [{"slug": "bridge", "name": "bridge"}]
    local.post("structures/bridge/members/", {"user": "colleague", "role": "none"})
    assert colleague.call("GET", "streams/deck/").status_code == 404
    assert "no user" in local.call("POST", "structures/bridge/members/", {"user": "x", "role": "viewer"}).text


def test_nobody_raises_their_own_role(viewer):
    assert viewer.call("PATCH", "account/", {"role": "admin"}).status_code == 400
    assert viewer.call("PATCH", "account/", {"email_alerts": True}).status_code == 400
    assert viewer.patch("account/", {"email": "me@example.org", "email_alerts": True})["role"] == "viewer"


def test_a_token_is_shown_once_and_can_be_revoked(viewer):
    new = viewer.post("account/tokens/", {"name": "report"})
    script = Api(new["token"])
    assert new["token"] not in script.call("GET", "account/tokens/").text
    viewer.delete(f"account/tokens/{new['id']}/")
    assert script.call("GET", "account/").status_code == 401


def test_a_structure_goes_only_when_empty_and_named(admin, stream):
    assert admin.call("POST", "structures/", {"slug": "bridge", "name": "Again"}).status_code == 409
    assert admin.call("DELETE", "structures/bridge/?confirm=bridge").status_code == 409
    admin.post("structures/", {"slug": "tower", "name": "Tower"})
    admin.patch("streams/deck/", {"structure": "tower"})
    assert admin.call("DELETE", "structures/bridge/?confirm=tower").status_code == 400
    admin.delete("structures/bridge/?confirm=bridge")
    assert [structure.slug for structure in Structure.objects.all()] == ["tower"]

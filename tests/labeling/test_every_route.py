"""Every route that the URL resolver knows, with every method, as every kind of caller."""

import json
import re
from dataclasses import dataclass

import pytest
from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path

from labeling import access, alerts, users
from labeling.access import Rule
from labeling.locks import locked
from labeling.models import Event, Job, Role, User
from tests.client import add_user, readings, sensor_of

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
SECRET_NAME = "Confidential viaduct"

# Written out, not derived from `access`, so that a slip there shows here. The URLs lead to the structure "bridge".
ADMINS = {"site admin", "bridge admin"}
ENGINEERS = ADMINS | {"site engineer", "bridge engineer"}
VIEWERS = ENGINEERS | {"site viewer", "bridge viewer"}
USERS = VIEWERS | {"other admin", "no role"}
SENSORS = {"sensor", "other sensor"}
EVERYONE = USERS | SENSORS | {"signed out", "deactivated admin"}
ADMITTED = {
    Rule.PUBLIC: EVERYONE,
    Rule.SIGNED_IN: USERS,
    Rule.VIEWER: VIEWERS,
    Rule.ENGINEER: ENGINEERS,
    Rule.PUSH: ENGINEERS | {"sensor"},
    Rule.ADMIN: ADMINS,
    Rule.SITE_ADMIN: {"site admin"},
}
PUBLIC = "|".join(
    [
        "sign-(in|out)/",
        "(sign-in-once|first-admin|set-password)/<.*",
        "api/(docs|v1/schema)/|assets/.*|healthz|readyz",
        "metrics",  # which asks for a token of its own
    ]
)


@dataclass(frozen=True)
class Route:
    pattern: str
    view: object

    @property
    def endpoint(self):
        return getattr(self.view, "view_class", None)

    @property
    def rules(self):
        return getattr(self.endpoint or self.view, "rules", {})

    def address(self, ids):
        # What this file knows nothing of gets an id that names nothing. The guard comes first either way.
        return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(ids.get(found[1], 987654)), self.pattern)


def discover(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from discover(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield Route(prefix + str(entry.pattern), entry.callback)


def without_rule(routes):
    """Routes with no rule, and methods that an endpoint implements but states none for."""
    for route in routes:
        handled = [method for method in METHODS if hasattr(route.endpoint, method.lower())] or ["GET"]
        yield from (f"{method} {route.pattern}" for method in handled if not isinstance(route.rules.get(method), Rule))


@pytest.fixture
def world(admin, stream, engineer, viewer):
    """Each caller's headers, and the ids of things on the structure "bridge"."""
    admin.patch("structures/bridge/", {"name": SECRET_NAME})
    admin.patch("streams/deck/", {"name": SECRET_NAME})
    other = admin.add_stream("mast", structure="tower")
    admin.push(stream, readings(10, label="normal") + readings(20, 9, start=10))
    callers = {"site admin": admin, "site engineer": engineer, "site viewer": viewer, "no role": add_user("nobody")}
    for name, home, role in [
        *((f"bridge {role}", stream, role) for role in ("admin", "engineer", "viewer")),
        ("other admin", other, "admin"),
    ]:
        callers[name] = add_user(name.replace(" ", "-"))
        users.grant(callers[name].user, home.structure, Role[role.upper()], admin.user)
    callers |= {"deactivated admin": add_user("gone", "admin"), "sensor": sensor_of(stream)}
    callers["other sensor"] = sensor_of(other)
    headers = {"signed out": {"api": {}, "page": {}}}
    for name, caller in callers.items():
        headers[name] = dict.fromkeys(["api", "page"], {"Authorization": f"Bearer {caller.secret}"})  # noqa: RUF024
        if caller.user:
            browser, cookie = Client(), settings.SESSION_COOKIE_NAME
            browser.force_login(caller.user, "django.contrib.auth.backends.ModelBackend")
            headers[name]["page"] = {"Cookie": f"{cookie}={browser.cookies[cookie].value}"}
    User.objects.filter(username="gone").update(is_active=False)
    with locked(stream.pk) as fresh:
        alerts.begin(fresh, "silent", SECRET_NAME)
    return headers, {
        "stream": "deck",
        "structure": "bridge",
        "query": admin.next_query(stream)["id"],
        "record": admin.records(stream)[0]["id"],
        "state": stream.states.get().pk,
        "key": stream.keys.get().pk,
        "alert": stream.alerts.get().pk,
        "event": Event.objects.filter(stream=stream).last().pk,
        "job": Job.objects.create(structure=stream.structure, status="done").pk,
        "channel": stream.structure.channels.create(kind="email", address="duty@example.org").pk,
        "user": viewer.user.pk,
        "token": viewer.user.tokens.get().pk,
    }


@pytest.fixture
def call(client):
    """Make a request and take back whatever it changed."""

    def request(method, route, ids, headers, body="{}"):
        client.cookies.clear()
        with transaction.atomic():
            own = headers["api" if route.endpoint else "page"]
            response = client.generic(method, route.address(ids), body, "application/json", headers=own)
            content = response.getvalue()
            transaction.set_rollback(True)
        return response.status_code, content, response.get("Location", "")

    return request


def test_every_route_states_a_rule_for_every_method():
    routes = list(discover())
    assert len(routes) > 50
    assert not list(without_rule(routes))


def test_a_route_without_a_rule_is_caught():
    assert list(without_rule(discover([path("open/", lambda request: HttpResponse())]))) == ["GET open/"]


def test_only_what_must_be_is_public_and_only_pushing_admits_a_sensor():
    stated = [(route.pattern, method, rule) for route in discover() for method, rule in route.rules.items()]
    assert not [pattern for pattern, _, rule in stated if rule is Rule.PUBLIC and not re.fullmatch(PUBLIC, pattern)]
    assert not [(pattern, method) for pattern, method, rule in stated if rule is Rule.VIEWER and method != "GET"]
    assert {pattern for pattern, _, rule in stated if rule is Rule.PUSH} == {"api/v1/streams/<slug:stream>/records/"}
    nested = [(pattern, rule) for pattern, _, rule in stated if re.search(r":(stream|structure|query)>", pattern)]
    assert not [pattern for pattern, rule in nested if rule is Rule.SIGNED_IN]


def refusal(caller, rule, route):
    if caller not in USERS:
        return 302 if not route.endpoint else 403 if caller in SENSORS else 401
    return 403 if caller in VIEWERS or rule is Rule.SITE_ADMIN else 404


def test_every_route_admits_exactly_those_that_its_rule_names(world, call, monkeypatch):
    headers, ids = world
    assert headers.keys() == EVERYONE
    admit, admitted, wrong = access.admit, [], []
    monkeypatch.setattr(access, "admit", lambda *arguments: admitted.append(admit(*arguments)))
    for route in discover():
        for method, rule in route.rules.items():
            for caller in sorted(EVERYONE):
                admitted.clear()
                status, content, location = call(method, route, ids, headers[caller])
                # A credential that is no longer good is refused even where none is needed.
                if caller in ADMITTED[rule] and not (caller == "deactivated admin" and route.endpoint):
                    right = bool(admitted) and status < 500
                else:
                    right = not admitted and status == refusal(caller, rule, route)
                    right &= status != 302 or location.startswith("/sign-in/")
                if not right or (caller not in VIEWERS and SECRET_NAME.encode() in content):
                    wrong.append(f"{method} {route.pattern} as {caller}: {status}")
    assert not wrong


def test_other_methods_get_nothing_and_change_nothing(world, call):
    headers, ids = world
    wrong = []
    for route in discover():
        for method in {*METHODS, "OPTIONS"} - route.rules.keys():
            if route.endpoint:
                expected = {"site admin": 405, "signed out": 405}
            else:  # A page's one rule guards all its methods.
                expected = {} if route.rules["GET"] is Rule.PUBLIC else {"signed out": 302}
            for caller, status in expected.items():
                if call(method, route, ids, headers[caller])[0] != status:
                    wrong.append(f"{method} {route.pattern} as {caller}")
    assert not wrong


def test_the_ids_of_one_structure_reach_nothing_through_another(world, call):
    headers, ids = world
    own = ids | {"stream": "mast", "structure": "tower"}
    bodies = ["{}", '{"label": "normal"}', f'{{"into": {ids["state"]}}}']
    tried = [
        (method, route.pattern, call(method, route, own, headers["other admin"], body)[0])
        for route in discover()
        if ids.keys() & set(re.findall(r"<int:(\w+)>", route.pattern))
        for method in route.rules
        for body in bodies
    ]
    assert len(tried) > 30
    assert not [attempt for attempt in tried if attempt[2] not in (400, 403, 404)]


def test_routes_open_to_any_user_give_away_nothing_of_a_structure_named_in_the_request(world, client):
    headers, ids = world
    named = {"stream": "deck", "structure": "bridge"}
    bodies = [{"stream": "deck"}, {"slug": "new", "features": ["f1"], "structure": "bridge"}]
    events = Event.objects.count()
    for route in discover():
        for method in (method for method, rule in route.rules.items() if rule is Rule.SIGNED_IN):
            own = headers["other admin"]["api" if route.endpoint else "page"]
            for body in map(json.dumps, bodies):
                address = route.address(ids)
                reply = client.generic(method, address, body, "application/json", headers=own, query_params=named)
                assert reply.status_code < 500
                assert not re.search(rf"{SECRET_NAME}|\"deck\"|{ids['record']}", reply.text), (method, address)
    assert Event.objects.count() == events


def test_a_session_cannot_write_without_the_csrf_token(world):
    headers, ids = world
    client = Client(enforce_csrf_checks=True, headers=headers["site admin"]["page"])
    writes = [(method, route) for route in discover() for method in route.rules.keys() - {"GET"}]
    assert {client.generic(method, route.address(ids)).status_code for method, route in writes} == {403}

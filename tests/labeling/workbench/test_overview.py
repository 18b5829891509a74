from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling import users
from labeling.models import Role
from tests.client import add_user, readings


def fed(admin, slug, last):
    stream = admin.add_stream(slug)
    admin.push(stream, readings(60, label="normal") + readings(60, 20, start=60, label="cracked"))
    admin.push(stream, readings(30, last, start=120))
    return stream


def test_the_worst_stream_comes_first(admin):
    admin.add_stream("a-empty")
    fed(admin, "b-calm", 0)
    fed(admin, "c-strange", -500)
    cracked = fed(admin, "d-cracked", 20).states.get(name="cracked")
    admin.patch(f"streams/d-cracked/states/{cracked.pk}/", {"severity": "severe"})
    worst, strange, *_ = rows = admin.get("overview/")
    assert [row["slug"] for row in rows[:2]] == ["d-cracked", "c-strange"]
    assert (worst["state"]["name"], worst["state"]["severity"], worst["unfamiliar"]) == ("cracked", "severe", 0)
    assert (strange["novel"], strange["unfamiliar"], strange["budget_left"]) == (True, 30, 3)
    assert strange["last_record"] == "2024-01-01T02:29:00+00:00"
    assert strange["queries"] > 0


def test_old_history_that_arrives_late_does_not_change_the_current_state(admin):
    stream = fed(admin, "deck", 20)
    admin.push(stream, readings(200, -500, start=-200))
    (row,) = admin.get("overview/?stream=deck")
    assert (row["state"]["name"], row["novel"], row["unfamiliar"]) == ("cracked", False, 0)


def test_only_shared_streams_are_listed(admin, stream):
    admin.add_stream("secret")
    guest = add_user("guest")
    users.grant(guest.user, stream.structure, Role.VIEWER, admin.user)
    assert [row["slug"] for row in guest.get("overview/")] == ["deck"]
    assert guest.get("overview/?structure=secret") == guest.get("overview/?stream=secret") == []


def test_more_streams_take_no_more_queries(admin):
    counts = []
    for slug in ("one", "two"):
        fed(admin, slug, 0)
        with CaptureQueriesContext(connection) as queries:
            admin.get("overview/")
        counts.append(len(queries))
    assert counts[0] == counts[1]

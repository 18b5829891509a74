from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from labeling import sweep
from tests.client import readings, settle


@pytest.fixture
def set_clock(monkeypatch):
    def to(text):
        monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(text).replace(tzinfo=BERLIN))
        sweep.wake_pending()
        settle()

    return to


BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def budget(admin, stream):
    def to(**budget):
        admin.patch("streams/deck/", {"strategy": "random", "time_zone": "Europe/Berlin", "budget": budget})
        settle()

    return to


def spend_all(api, stream):
    count = 0
    while query := api.next_query(stream):
        api.answer(query, "normal")
        count += 1
    return count


def test_a_budget_in_records_accrues_with_each_stored_record(admin, stream, budget):
    budget(labels=2, per=100, unit="records")
    admin.push(stream, readings(49))
    admin.push(stream, readings(49))
    assert spend_all(admin, stream) == 0
    admin.push(stream, readings(1, start=49))
    assert spend_all(admin, stream) == 1
    admin.push(stream, readings(149, start=50))
    assert spend_all(admin, stream) == 2


@pytest.mark.parametrize(
    ("unit", "per", "last_moment", "next_period", "two_later"),
    [
        ("day", 1, "2025-03-29 23:59", "2025-03-30 00:00", "2025-04-01 00:00"),
        ("day", 3, "2025-03-31 23:59", "2025-04-01 00:00", "2025-04-07 00:00"),
        ("week", 1, "2025-03-30 23:59", "2025-03-31 00:00", "2025-04-14 00:00"),
        ("month", 1, "2025-03-31 23:59", "2025-04-01 00:00", "2025-06-01 00:00"),
    ],
)
def test_a_calendar_budget_renews_at_local_midnight_and_carries_over(
    admin, stream, budget, set_clock, unit, per, last_moment, next_period, two_later
):
    admin.push(stream, readings(30))
    set_clock("2025-03-29 15:00")
    budget(labels=2, per=per, unit=unit)
    spent = [spend_all(admin, stream)]
    for moment in (last_moment, next_period, two_later):
        set_clock(moment)
        spent.append(spend_all(admin, stream))
    assert spent == [2, 0, 2, 4]


def test_changing_a_calendar_budget_counts_what_this_period_has_spent(admin, stream, budget):
    admin.push(stream, readings(30))
    budget(labels=2, unit="month")
    spend_all(admin, stream)
    budget(labels=3, unit="month")
    assert spend_all(admin, stream) == 1


def test_a_cap_limits_what_carries_over_but_not_a_top_up(admin, stream, budget):
    budget(labels=10, per=100, unit="records", cap=3)
    admin.push(stream, readings(200))
    admin.post("streams/deck/top-up/", {"labels": 2})
    settle()
    assert spend_all(admin, stream) == 5
    admin.push(stream, readings(200, start=200))
    assert spend_all(admin, stream) == 3


def test_a_lowered_budget_holds_before_the_queue_is_refreshed(admin, stream, budget):
    budget(labels=5, unit="total")
    admin.push(stream, readings(30))
    admin.patch("streams/deck/", {"budget": {"labels": 0, "unit": "total"}})
    assert admin.next_query(stream) is None


def test_labels_given_unasked_cost_nothing(admin, stream, budget):
    budget(labels=2, unit="total")
    admin.push(stream, readings(10, label="normal") + readings(10, start=10))
    admin.post(f"streams/deck/records/{admin.records(stream)[-1]['id']}/label/", {"label": "normal"})
    settle()
    assert spend_all(admin, stream) == 2

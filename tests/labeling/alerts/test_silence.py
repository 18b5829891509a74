from datetime import timedelta

import numpy as np
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling import alerts
from labeling.alerts import silence
from labeling.models.alerts import Alert, Watch
from tests.client import readings


def wait(clock, minutes):
    """Let time pass on a server that is up, and so sweeps when a sensor falls due."""
    end = clock.now + timedelta(minutes=minutes)
    while (due := Watch.objects.get().silent_at) and due <= end:
        clock.now = max(clock.now, due)
        alerts.sweep()
    clock.now = end


def ongoing():
    return [alert.ended_at is None for alert in Alert.objects.filter(kind="silent").order_by("pk")]


def test_the_usual_pause_is_learned_and_each_silence_is_one_alert(admin, live, clock):
    for _ in range(4):
        live(10)
    assert admin.get("streams/deck/silence/")["usual_pause_minutes"] == 10
    wait(clock, 30)
    assert ongoing() == []
    wait(clock, 2)
    assert "usual pause is 10 minutes" in Alert.objects.get().message
    wait(clock, 600)
    live(10)
    assert ongoing() == [False]
    wait(clock, 32)  # The outage has not become a habit.
    assert ongoing() == [False, True]


def test_a_logger_that_uploads_once_a_day_is_not_silent_in_between(admin, stream, sensor, clock):
    for _ in range(5):
        admin.push(stream, readings(20, origin=clock.now - timedelta(minutes=20)))
        wait(clock, 1440)
    assert ongoing() == []
    wait(clock, 2 * 1440 + 2)
    assert ongoing() == [True]


def test_one_fresh_file_is_no_sensor_but_a_key_that_sent_once_is(admin, live, clock):
    live(10)
    wait(clock, 10 * 1440)
    assert ongoing() == []
    admin.post("streams/deck/keys/", {"name": "logger"})
    live(1)
    wait(clock, 40 * 1440)
    assert ongoing() == [True]


def test_an_admin_sets_the_limit_or_switches_it_off(admin, stream, live, clock):
    admin.call("PUT", "streams/deck/silence/", {"minutes": 5})
    wait(clock, 7)
    assert ongoing() == [True]
    assert admin.call("PUT", "streams/deck/silence/", {"minutes": 0}).json()["silent_at"] is None
    for _ in range(4):
        live(10)
    wait(clock, 5000)
    assert ongoing() == [False]


def test_the_servers_own_trouble_is_not_blamed_on_the_sensor(admin, live, clock):
    for _ in range(4):
        live(10)
    clock.wait(hours=5)
    alerts.sweep()
    assert ongoing() == []
    admin.post("streams/deck/records/", readings(1, origin=clock.now))  # Stored, but scoring lags.
    wait(clock, 25)
    assert ongoing() == []
    wait(clock, 20)
    assert ongoing() == [True]


def test_the_few_pauses_kept_give_the_same_habit_as_all_of_them(clock):
    watch, everything = Watch(), []
    for minutes in np.ceil(np.random.default_rng(0).lognormal(3, 1.2, 2000)).astype(int).tolist():
        clock.wait(minutes=minutes)
        watch.pauses = silence._remembered(watch.pauses, clock.now, minutes)
        everything = [pause for pause in everything if clock.now - pause[0] < silence.MEMORY] + [(clock.now, minutes)]
        if len(everything) >= 3:
            assert silence.usual_pause(watch) == timedelta(minutes=sorted(length for _, length in everything)[-3])
        assert len(watch.pauses) < 60


def test_an_idle_sweep_is_two_queries(live):
    live(1)
    with CaptureQueriesContext(connection) as queries:
        alerts.sweep()
    assert len(queries) == 2

import logging

from shm_app.logs import Discreet
from tests.client import Api, readings, settle


def test_metrics_need_their_own_token(admin, anonymous, settings):
    assert anonymous.call("GET", "/metrics", Authorization="Bearer ").status_code == 401
    settings.METRICS_TOKEN = "watching"
    assert [api.call("GET", "/metrics").status_code for api in (anonymous, admin, Api("watching"))] == [401, 401, 200]


def test_metrics_follow_the_backlog_and_the_queue(sensor, settings):
    settings.METRICS_TOKEN = "watching"

    def metrics():
        lines = Api("watching").call("GET", "/metrics").text.splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if not line.startswith("#"))}

    sensor.post("streams/deck/records/", readings(30))
    before = metrics()
    settle()
    after = metrics()
    assert (before["shm_backlog_records"], after["shm_backlog_records"]) == (30, 0)
    assert before["shm_scoring_lag_seconds"] > after["shm_scoring_lag_seconds"] == 0
    assert before['shm_queries{status="open"}'] == 0 < after['shm_queries{status="open"}']


def test_the_log_hides_secrets():
    secret = "0123456789abcdef" * 2 + "01234567"
    message = f"/set-password/{secret}/ by shm_user_{secret} at redis://:hunter2@redis/0 for /api/v1/streams/deck/"
    line = Discreet().format(logging.makeLogRecord({"msg": message}))
    assert line == "/set-password/[hidden]/ by [hidden] at redis://[hidden]@redis/0 for /api/v1/streams/deck/"

import base64
import gzip
import json
import subprocess
import sys

import pytest
from django.test import Client

from labeling.reading import limits
from tests import loggers
from tests.client import Api, readings, settle

PATH = "streams/deck/records/"
TIME = "2024-05-01T12:00:00Z"
RECORD = {"time": TIME, "values": {"f1": 1.5, "f2": -2}}
BODIES = {
    "JSON": json.dumps(RECORD),
    "JSON from PowerShell": json.dumps([RECORD]).encode("utf-16"),
    "flat JSON": '{"Timestamp": 1714564800000, "F1": "1.5", "f2": -2}',
    "JSON Lines": f"{json.dumps(RECORD)}\n{json.dumps(RECORD)}\n",
    "CSV": f"time;f2;f1\n{TIME};-2;1,5",
    "TOA5": '"TOA5","s"\n"TIMESTAMP","RECORD","f1","f2"\n"TS","RN","",""\n"","","",""\n'
    '"2024-05-01 12:00:00",1,1.5,-2\n',
    "line protocol": "# a comment\ndeck,host=gate\\ way f1=1.5,f2=-2i 1714564800000000000\n",
    "OPC UA nodes": 'opcua,id=ns\\=3;i\\=1 f1=1.5,Quality="OK" 1714564800\nopcua,id=ns\\=3;i\\=2 f2=-2 1714564800',
    "MQTT topics": "f1,topic=a/f1 value=1.5 1714564800000\nmqtt,sensor=f2 value=-2 1714564800000",
}


def push(api, body, query="", method="POST", **headers):
    return api.call(method, PATH + query, body, "application/octet-stream", **headers)


def stored(api, stream):
    return [(record["time"], *record["values"].values()) for record in api.records(stream)]


@pytest.mark.parametrize("form", BODIES)
def test_every_form_stores_the_same_record_once(admin, stream, sensor, form):
    body = BODIES[form] if isinstance(BODIES[form], bytes) else BODIES[form].encode()
    assert push(sensor, body).json()["accepted"] == 1
    again = push(sensor, gzip.compress(body), method="PUT", content_encoding="gzip").json()
    assert (again["accepted"], again["rejected"]) == (0, [])
    assert stored(admin, stream) == [("2024-05-01T12:00:00+00:00", 1.5, -2)]


def test_a_key_may_be_the_password_of_basic(sensor):
    basic = base64.b64encode(f"logger:{sensor.secret}".encode()).decode()
    assert push(Api(), BODIES["TOA5"], authorization=f"Basic {basic}").json()["accepted"] == 1


def test_a_signed_in_browser_can_push(engineer, stream):
    browser = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "a" * 32})
    browser.force_login(engineer.user, "django.contrib.auth.backends.ModelBackend")
    browser.cookies["csrftoken"] = "a" * 32
    assert browser.post(f"/api/v1/{PATH}", RECORD, "application/json").json()["accepted"] == 1


BAD_RECORDS = {
    f'{{"time": "{TIME}", "values": {{"f1": Infinity}}}}': "'f1' is inf",
    f'{{"time": "{TIME}", "values": {{"f1": 1e308}}}}': "'f1' is 1e+308",
    f'{{"time": "{TIME}", "values": {{"f1": 1e999}}}}': "'f1' is inf",
    f'{{"time": "{TIME}", "values": {{"f1": "high"}}}}': "'high' is not a number",
    f'{{"time": "{TIME}", "values": {{"f1": true}}}}': "True is not a number",
    f'{{"time": "{TIME}", "values": {{"f1": [1]}}}}': "nested",
    f'{{"time": "{TIME}", "values": {{"f1": NaN, "f2": null}}}}': "no value",
    f'{{"time": "{TIME}", "values": {{"f1": 1, "f3": 1}}}}': "'f3' is not a feature",
    f'{{"time": "{TIME}", "values": {{"f1": 1}}, "lable": "x"}}': "not 'lable'",
    f'{{"time": "{TIME}", "values": {{"f1": 1}}, "label": "a\\u0000"}}': "control character",
    f'{{"time": "{TIME}", "values": {{"f1": 1}}, "label": "\\ud800"}}': "control character",
    '{"time": "0001-01-01T00:00:00+14:00", "values": {"f1": 1}}': "outside the years",
    '{"time": "9999-12-31T23:59:59", "values": {"f1": 1}}': "outside the years",
    '{"time": "01/02/2024", "values": {"f1": 1}}': "not ISO 8601",
    '{"time": 12, "values": {"f1": 1}}': "not an epoch number",
    '{"values": {"f1": 1}}': "no time",
    "7": "must be an object",
}


def test_bad_rows_are_rejected_by_number_and_leave_the_model_sound(admin, stream):
    admin.push(stream, readings(20, label="normal"))
    for bad, cause in BAD_RECORDS.items():
        reply = push(admin, f"[{json.dumps(RECORD)}, {bad}]").json()
        assert reply["accepted"] + reply["duplicates"] == 1
        assert [(one["row"], cause in one["error"]) for one in reply["rejected"]] == [(2, True)], (bad, reply)
    admin.push(stream, [{"time": TIME, "values": {"f1": 1e30, "f2": -1e30}, "label": "wild"}])
    admin.push(stream, readings(5, start=500_000))
    settle()
    assert admin.get("streams/deck/")["settled"]
    assert [record["state"] for record in admin.records(stream)[-5:]] == ["normal"] * 5


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "body is empty"),
        ("[]", "no rows"),
        (json.dumps([RECORD])[:-5], "not valid JSON"),
        ("[" * 50_000, "nested too deeply"),
        ('{"values": {"f1": 1}}', "Row 1: The record has no time"),
        ("f1,f2\n1,2\n", "need a column with their date and time"),
        (f"time,f1,f2,battery\n{TIME},1,2,12\n", "no feature 'battery'"),
        ("deck f1=1", "has no time"),
        ("deck f1=1,volts=3 1714564800", "'volts' of 'deck' is not a feature"),
        (gzip.compress(b"time,f1")[:-9], "cut short"),
        ("[" + "{}," * 300_000 + "{}]", "100,000 rows"),
        ("time,f1\n" + "1,1\n" * 200_000, "100,000 rows"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_body_without_a_usable_record_gets_400_and_the_cause(sensor, body, cause):
    response = push(sensor, body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_truncated_last_line_is_rejected_alone(sensor):
    for body in (
        f"time,f1,f2\n{TIME},1,2\n{TIME},3",
        BODIES["JSON Lines"] + '{"ti',
        BODIES["line protocol"] + "deck f",
    ):
        reply = push(sensor, body).json()
        assert reply["accepted"] + reply["duplicates"] > 0
        assert [one["row"] for one in reply["rejected"]] == [3]


def test_two_sensors_are_never_mixed_into_one_feature(sensor):
    reply = push(sensor, "deck,at=north f1=1 1714564800\ndeck,at=south f1=2 1714564801").json()
    assert "comes from both" in reply["rejected"][0]["error"]


def test_the_query_says_how_to_read_the_body(admin, stream, sensor):
    query = "?date_order=day-first&time_zone=Europe/Berlin&ignore=volts&column=gauge=f2"
    assert push(sensor, "time,f1,gauge,volts\n01/05/2024 14:00,1,2,12\n", query).status_code == 200
    assert stored(admin, stream) == [("2024-05-01T12:00:00+00:00", 1, 2)]


def test_times_without_an_offset_are_in_the_streams_zone(admin):
    stream = admin.add_stream("deck", ["Strain", "Ts"], time_zone="America/Denver")
    push(admin, loggers.TOA5)
    push(admin, '{"time": "2024-07-01T06:00:00", "values": {"Ts": 1}}')
    times = [time for time, *_ in stored(admin, stream)]
    assert (times[0], times[-1]) == ("2024-03-05T06:00:00-07:00", "2024-07-01T06:00:00-06:00")


def test_a_key_cannot_send_labels_in_any_form(admin, stream, sensor):
    for body in (json.dumps(RECORD | {"label": "x"}), f"time,f1,label\n{TIME},1,x", 'm f1=1,label="x" 1714564800'):
        assert push(sensor, body).status_code == 403
    assert stored(admin, stream) == []


def test_size_limits_say_which_was_passed(sensor, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "UNPACKED_BODY_BYTES", 2 * limits.MEGABYTE)
    large = b" " * (3 * limits.MEGABYTE)
    for body, cause in ((large, "limit of 1 MB"), (gzip.compress(large), "unpacks to more than the limit of 2 MB")):
        response = push(sensor, body)
        assert (response.status_code, cause in response.json()["detail"]) == (413, True)


def test_a_key_that_pushes_too_often_is_told_to_wait_and_others_are_not(admin, sensor, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 2)
    monkeypatch.setattr("labeling.api.push.monotonic", lambda: -15)
    responses = [push(api, BODIES["JSON"]) for api in (sensor, sensor, sensor, admin)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert responses[2]["Retry-After"] == "15"


def test_pushed_json_and_line_protocol_load_no_polars():
    code = (
        "import sys, datetime; from labeling.reading import Options, bodies\n"
        f"for body in {[BODIES[form].encode() for form in ('JSON', 'line protocol')]}:\n"
        "    assert len(bodies.read_body(body, False, ['f1', 'f2'], datetime.UTC, Options())[0]) == 1\n"
        "assert 'polars' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

import numpy as np
import pytest

from labeling import records
from tests.client import readings


def test_a_resent_record_is_stored_once_but_a_repeated_time_is_another_record(admin, sensor, stream):
    first, other = readings(1)[0], readings(1, 5)[0]
    assert sensor.push(stream, [first, first]) == {"accepted": 1, "duplicates": 1, "rejected": []}
    assert sensor.push(stream, [first, other]) == {"accepted": 1, "duplicates": 1, "rejected": []}
    assert [record["values"] for record in admin.records(stream)] == [first["values"], other["values"]]


def test_a_record_is_still_a_duplicate_after_a_feature_is_added(admin, sensor, stream):
    sensor.push(stream, readings(3))
    admin.patch("streams/deck/", {"features": ["f3", "f1", "f2"]})
    assert sensor.push(stream, readings(3))["duplicates"] == 3
    assert admin.records(stream)[0]["values"] == readings(3)[0]["values"] | {"f3": None}


def test_late_records_are_scored_and_listed_in_order_of_time(admin, sensor, stream):
    admin.push(stream, readings(10, start=100, label="normal"))
    sensor.push(stream, readings(10)[::-1])
    listed = admin.records(stream)
    assert [record["time"] for record in listed] == [
        record["time"] for record in readings(10) + readings(10, start=100)
    ]
    assert {record["state"] for record in listed} == {"normal"}


def test_paging_loses_no_record_that_shares_a_time(admin, sensor, stream):
    sensor.push(stream, [{"time": "2024-01-01T00:00:00Z", "values": {"f1": number}} for number in range(7)])
    seen, address = [], "streams/deck/records/?limit=3"
    while address:
        page = admin.get(address)
        seen += [record["values"]["f1"] for record in page["results"]]
        address = page["next"]
    assert seen == list(range(7))


@pytest.mark.parametrize("start", ["2024-01-01T01:02:00%2B01:00", "2024-01-01T01:02:00+01:00", "2024-01-01 01:02"])
def test_from_is_included_and_times_are_in_the_streams_zone(admin, sensor, stream, start):
    admin.patch("streams/deck/", {"time_zone": "Europe/Berlin"})
    sensor.push(stream, readings(5))
    page = admin.get(f"streams/deck/records/?from={start}&limit=1")
    assert page["results"][0]["time"] == "2024-01-01T01:02:00+01:00"


@pytest.mark.parametrize("parameters", ["from=yesterday", "limit=0", "limit=ten", "to=2024-13-01"])
def test_a_bad_parameter_is_named(admin, stream, parameters):
    response = admin.call("GET", f"streams/deck/records/?{parameters}")
    assert response.status_code == 400
    assert response.json()["detail"].startswith(parameters.partition("=")[0])


def test_packing_keeps_every_value_exactly():
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 5)) * 10.0 ** random.integers(-300, 300, (2000, 5))
    values[random.random(values.shape) < 0.3] = np.nan
    np.testing.assert_array_equal(records.unpack(records.pack(values), 5), values)
    assert records.pack(np.array([[-0.0, np.nan]])) == records.pack(np.array([[0.0]]))

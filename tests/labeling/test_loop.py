"""A sensor pushes, the worker scores, an engineer labels, and the model learns."""

import pytest

from tests.client import readings


@pytest.mark.parametrize("strategy", ["auto", "alternating"])
def test_queries_teach_the_model_two_states(admin, engineer, sensor, stream, strategy):
    admin.patch("streams/deck/", {"strategy": strategy, "budget": {"labels": 6, "unit": "total"}})
    sensor.push(stream, readings(60))
    assert {record["state"] for record in engineer.records(stream)} == {None}
    engineer.answer(engineer.next_query(stream), "normal")

    sensor.push(stream, readings(60, 12, start=60))
    while query := engineer.next_query(stream):
        engineer.answer(query, "damaged" if query["record"]["values"]["f1"] > 6 else "normal")

    assert [record["state"] for record in engineer.records(stream)] == ["normal"] * 60 + ["damaged"] * 60
    described = engineer.get("streams/deck/")
    assert described["settled"]
    assert described["records"] == 120
    assert 2 <= described["labels"] == described["budget_spent"] <= 6


def test_what_the_model_said_on_arrival_is_kept(admin, sensor, stream):
    admin.push(stream, readings(10, label="normal"))
    sensor.push(stream, readings(20, 12, start=10))
    admin.post(f"streams/deck/records/{admin.records(stream)[15]['id']}/label/", {"label": "damaged"})
    sensor.push(stream, readings(1, 12, start=30))

    record = admin.records(stream)[20]
    assert (record["state"], record["on_arrival"]["state"]) == ("damaged", "normal")
    assert record["novelty"] < 0.5 < record["on_arrival"]["novelty"]

import csv

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.planning_systems import SYSTEMS
from labeling.models import Event
from models_engine.planning.safe import SafePlanner
from tests.client import add_user, settle

ALL = "structures/bridge/campaigns/"
FACTORS = [{"name": "a", "low": 0, "high": 100}, {"name": "b", "low": 0, "high": 100}]
GIRDER = SYSTEMS["girder"]

pytestmark = pytest.mark.usefixtures("stream")


def create(api, kind, **settings):
    return f"{ALL}{api.post(ALL, {'name': 'Test', 'kind': kind, 'factors': FACTORS} | settings)['id']}/"


def safe(api, **safety):
    campaign = create(api, "safe", responses=[{"name": "y"}], safety={"indicator": "y", "upper": 55} | safety)
    log = GIRDER.start(np.random.default_rng(0), ramps=12)
    points = [{"a": a, "b": b, "y": y} for (a, b), y in zip(log.inputs.tolist(), log.output.tolist(), strict=True)]
    api.post(f"{campaign}results/", {"results": points})
    return campaign, points


def propose(api, campaign, **body):
    number = api.post(f"{campaign}rounds/", body)["number"]
    settle()
    return api.get(f"{campaign}rounds/{number}/")


def run_ramp(api, campaign, ramp):
    api.post(f"{campaign}rounds/{ramp['number']}/approve/")
    sags = GIRDER.respond(np.array([[point["a"], point["b"]] for point in ramp["runs"]]))[0].tolist()
    return api.post(f"{campaign}results/", {"results": [p | {"y": y} for p, y in zip(ramp["runs"], sags, strict=True)]})


def upload(api, path, content):
    return api.client.post(f"/api/v1/{path}", {"file": SimpleUploadedFile("runs.csv", content)})


def refusal(response, status=400):
    assert response.status_code == status
    return response.json()["detail"]


def test_a_ramp_is_released_only_while_it_is_approved(engineer):
    campaign, _ = safe(engineer)
    ramp = propose(engineer, campaign)
    assert (ramp["status"], len(ramp["runs"])) == ("proposed", 5)
    assert ramp["risk"] < 0.01
    file = f"{campaign}rounds/1/runs.csv"
    assert "Only an approved ramp" in refusal(engineer.call("GET", file), 409)
    assert engineer.post(f"{campaign}rounds/1/approve/")["approved_by"] == "engineer"
    assert Event.objects.get(action="approved a test ramp").details["risk"] == ramp["risk"]
    assert engineer.call("GET", file).content.startswith(b"a,b,y\n")
    assert "Enter its results" in refusal(engineer.call("POST", f"{campaign}rounds/", {}), 409)
    run_ramp(engineer, campaign, ramp)
    assert engineer.get(f"{campaign}rounds/1/")["status"] == "done"
    assert engineer.call("GET", file).status_code == 409


@pytest.mark.parametrize("change", ["results", "settings", "removal"])
def test_a_ramp_planned_on_what_has_changed_cannot_be_approved(engineer, change):
    campaign, _ = safe(engineer)
    propose(engineer, campaign)
    if change == "results":
        engineer.post(f"{campaign}results/", {"results": [{"a": 12, "b": 12, "y": 9}]})
    elif change == "settings":
        engineer.patch(campaign, {"safety": {"indicator": "y", "upper": 20}})
    else:
        engineer.delete(f"{campaign}results/{engineer.get(f'{campaign}results/')[0]['id']}/")
    assert "superseded" in refusal(engineer.call("POST", f"{campaign}rounds/1/approve/"), 409)


def test_results_that_arrive_during_planning_void_the_ramp(engineer):
    campaign, _ = safe(engineer)
    engineer.post(f"{campaign}rounds/", {})
    engineer.post(f"{campaign}results/", {"results": [{"a": 12, "b": 12, "y": 9}]})
    settle()
    ramp = engineer.get(f"{campaign}rounds/1/")
    assert (ramp["status"], ramp["runs"]) == ("superseded", [])


def test_a_total_risk_is_shared_among_its_ramps_and_then_spent(engineer, monkeypatch):
    campaign, _ = safe(engineer, total_risk=0.002, ramps=2)
    first = propose(engineer, campaign)
    run_ramp(engineer, campaign, first)
    monkeypatch.setattr(SafePlanner, "__init__", None)  # The second round must build on the first one's models.
    second = propose(engineer, campaign)
    run_ramp(engineer, campaign, second)
    assert max(first["risk"], second["risk"]) < 0.001
    assert "all are used" in refusal(engineer.call("POST", f"{campaign}rounds/", {}), 409)


def test_without_safe_data_nothing_is_proposed(engineer):
    campaign, _ = safe(engineer, upper=-5)
    ramp = propose(engineer, campaign)
    assert (ramp["status"], ramp["runs"]) == ("refused", [])
    assert "no safe starting data" in ramp["refusal"]


def test_a_log_that_is_sent_again_or_has_grown_is_stored_once(engineer):
    campaign, points = safe(engineer)
    more = [{"a": 11, "b": 11, "y": None}, {"a": 12, "b": 12, "y": 9}]

    def send(rows):
        return tuple(engineer.post(f"{campaign}results/", {"results": rows}).values())

    assert send(points[10:20]) == (0, 10, 0)
    assert send([*points, *more, {"a": 13, "b": 13}]) == (2, 60, 1)
    assert send(more) == (0, 2, 0)
    edited = [points[0] | {"y": 1}, *points[1:], *more]
    assert "point 1 differs" in refusal(engineer.call("POST", f"{campaign}results/", {"results": edited}))
    assert engineer.get(campaign)["results"] == 62


def test_a_downloaded_round_can_be_filled_in_and_uploaded_in_parts(engineer):
    factors = [*FACTORS, {"name": "c", "levels": ["=wet", "dry"]}]
    campaign = create(engineer, "boundary", factors=factors, responses=[{"name": "y"}], disallowed=["a + b > 150"])
    assert set(propose(engineer, campaign, runs=8)["reasons"]) == {"gap"}
    lines = engineer.call("GET", f"{campaign}rounds/1/runs.csv").content.splitlines(keepends=True)
    assert any(b",'=wet," in line for line in lines)
    filled = [line.replace(b",,", b",3.5,") for line in lines]
    first = upload(engineer, f"{campaign}results/", b"".join(filled[:4] + lines[4:])).json()
    assert first == {"accepted": 3, "duplicates": 0, "not_run": 5}
    assert engineer.get(f"{campaign}rounds/1/")["status"] == "proposed"
    assert upload(engineer, f"{campaign}results/", b"".join(filled)).json()["accepted"] == 5
    assert engineer.get(f"{campaign}rounds/1/")["status"] == "done"
    stored = list(csv.DictReader(engineer.call("GET", f"{campaign}results.csv").content.decode().splitlines()))
    assert {(row["y"], row["round"], row["reason"]) for row in stored} == {("3.5", "1", "gap")}
    assert max(float(row["a"]) + float(row["b"]) for row in stored) <= 150


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"a": 1, "y": 2}, "Row 2: b has no value"),
        ({"a": 1, "b": "two", "y": 2}, "Row 2: b must be a number"),
        ({"a": 1, "b": 1e200, "y": 2}, "Row 2: b must be a number"),
        ({"a": 1, "b": 1, "why": 2}, "Row 2: 'why' is not one of the columns"),
    ],
)
def test_one_bad_row_refuses_them_all(engineer, row, message):
    campaign = create(engineer, "boundary", responses=[{"name": "y"}])
    body = {"results": [{"A ": 1, "b": 2, "y": 3}, row]}
    assert message in refusal(engineer.call("POST", f"{campaign}results/", body))
    assert engineer.get(campaign)["results"] == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "boundary"}, "at least one response"),
        ({"kind": "safe", "responses": [{"name": "y"}]}, "safety settings"),
        ({"kind": "safe", "responses": [{"name": "y"}], "safety": {"indicator": "y"}}, "highest safe value"),
        ({"kind": "safe", "responses": [{"name": "y"}], "safety": {"indicator": "z", "alpha": 5}}, "below 1"),
        ({"kind": "safe", "responses": [{"name": "y"}], "safety": {"indicator": "z", "ramps": 5}}, "total risk"),
        ({"responses": [{"name": "A"}]}, "named twice"),
        ({"factors": []}, "between 1 and"),
        ({"factors": [{"name": "a", "low": 2, "high": 1}]}, "the lower one first"),
        ({"factors": [{"name": "a", "low": 2}]}, "needs a low and a high bound"),
        ({"disallowed": ["c > 1"]}, "Cannot read"),
    ],
)
def test_bad_settings_are_named(engineer, settings, message):
    assert message in refusal(engineer.call("POST", ALL, {"name": "T", "kind": "gaps", "factors": FACTORS} | settings))


def test_bounds_and_levels_may_grow_but_columns_stay(engineer):
    campaign = create(engineer, "gaps", factors=[FACTORS[0], {"name": "c", "levels": ["wet"]}])
    engineer.post(f"{campaign}results/", {"results": [{"a": 1, "c": "Wet"}]})
    engineer.patch(campaign, {"factors": [FACTORS[0] | {"high": 500}, {"name": "c", "levels": ["dry", "wet"]}]})
    assert engineer.patch(campaign, {"name": "Wider"})["factors"][0]["high"] == 500
    assert {run["c"] for run in propose(engineer, campaign, runs=4)["runs"]} == {"dry", "wet"}
    assert "must stay" in refusal(engineer.call("PATCH", campaign, {"factors": FACTORS}), 409)


def test_access_follows_the_structure(admin, engineer, viewer):
    campaign, _ = safe(engineer)
    propose(engineer, campaign)
    assert viewer.get(f"{campaign}rounds/1/")["status"] == "proposed"
    assert viewer.call("POST", f"{campaign}rounds/1/approve/").status_code == 403
    assert add_user("outsider").call("GET", f"{campaign}results.csv").status_code == 404
    admin.add_stream("mast", structure="tower")
    assert admin.call("GET", campaign.replace("bridge", "tower")).status_code == 404
    assert engineer.call("DELETE", campaign).status_code == 403
    admin.delete(campaign)
    assert admin.get(ALL) == []

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from models_engine.prognosis.units import Unit
from shm_app.studies.prognosis import forecasts
from shm_app.studies.prognosis.models import Forecast, Prognosis
from tests.browser import assert_accessible
from tests.client import settle
from tests.fleets import FEATURES, as_records, fleet, history_csv

PATH = "structures/plant/prognoses/"
LIVE = fleet(1, seed=1)[0]


def upload(admin, data):
    form = {"horizon": 10, "history": SimpleUploadedFile("pumps.csv", data)}
    response = admin.client.post(f"/api/v1/{PATH}", form)
    assert response.status_code == 202, response.content
    settle()
    return admin.get(f"{PATH}{response.json()['id']}/")


def push(admin, stream, rows):
    admin.push(stream, rows)
    forecasts.sweep()


@pytest.fixture
def pump(admin):
    return admin.add_stream("pump", ["Heat", "other", "vibration"], structure="plant")


@pytest.fixture
def prognosis(admin, pump):
    return upload(admin, history_csv(fleet(6)))


def test_a_stream_gets_what_the_model_says_of_its_whole_history(admin, viewer, pump, prognosis):
    assert (prognosis["units"], prognosis["features"]) == (6, FEATURES)
    assert viewer.get("streams/pump/prognosis/")["probability"] is None
    values = np.vstack([LIVE.values[:20], LIVE.values[:-8]])
    push(admin, pump, as_records(values))
    model = forecasts.model_of(Prognosis.objects.get().tag)
    for since_new in (True, False):
        expected = model.probability(Unit(np.arange(1.0, len(values) + 1), values, since_new=since_new))
        forecast = admin.patch("streams/pump/prognosis/", {"since_new": since_new})
        forecasts.sweep()
        assert forecast["trend"]["probability"] == pytest.approx(expected)
        assert Forecast.objects.get().probability == pytest.approx(expected[-1], abs=1e-9)


def test_crossing_the_threshold_alerts_once_and_a_repair_begins_a_new_life(admin, pump, prognosis):
    rows = as_records(np.vstack([LIVE.values, LIVE.values[:15]]))
    end, raised = len(LIVE.values), pump.alerts.filter(kind="prognosis")
    push(admin, pump, rows[:30])
    assert not raised.exists()
    push(admin, pump, rows[30 : end - 4])
    push(admin, pump, rows[end - 4 : end - 1])
    assert "failure within 10 records" in raised.get(ended_at=None).message

    admin.post("streams/pump/states/", {"name": "seized", "severity": "failure"})
    push(admin, pump, [rows[end - 1] | {"label": "seized"}])
    assert admin.get("streams/pump/prognosis/")["failed"]
    push(admin, pump, [rows[end] | {"label": "normal"}, *rows[end + 1 :]])
    forecast = admin.get("streams/pump/prognosis/")
    assert len(forecast["trend"]["time"]) == 15
    assert forecast["probability"] < 0.05
    assert raised.get().ended_at


def test_old_history_alerts_nobody_and_an_idle_sweep_is_one_query(admin, pump, prognosis, django_assert_num_queries):
    admin.add_stream("deck", structure="plant")
    push(admin, pump, as_records(LIVE.values, hours_ago=1000))
    assert Forecast.objects.get(stream=pump).probability > 0.9
    assert not pump.alerts.filter(kind="prognosis").exists()
    assert admin.get("streams/deck/prognosis/")["prognosis"] is None
    with django_assert_num_queries(1):
        forecasts.sweep()


def test_deleting_the_model_ends_its_alert(admin, engineer, pump, prognosis):
    push(admin, pump, as_records(LIVE.values))
    assert engineer.call("DELETE", f"{PATH}{prognosis['id']}/").status_code == 403
    admin.delete(f"{PATH}{prognosis['id']}/")
    assert pump.alerts.get(kind="prognosis").ended_at
    assert admin.get("streams/pump/prognosis/")["probability"] is None


def test_streams_that_reached_a_failure_teach_the_model(admin, pump):
    assert "No stream has reached a failure" in admin.call("POST", PATH, {"horizon": 10}).json()["detail"]
    units = fleet(4)
    for slug, lives in (("first", units[:2]), ("second", units[2:])):
        stream = admin.add_stream(slug, FEATURES, structure="plant")
        admin.post(f"streams/{slug}/states/", {"name": "seized", "severity": "failure"})
        rows, turn = as_records(np.vstack([life.values for life in lives])), len(lives[0].values)
        rows[turn - 1]["label"], rows[turn]["label"], rows[-1]["label"] = "seized", "normal", "seized"
        admin.push(stream, rows)
    admin.push(pump, as_records(LIVE.values[:40]))
    assert "no stream “x”" in admin.call("POST", PATH, {"horizon": 10, "streams": ["x"]}).json()["detail"]
    admin.post(PATH, {"horizon": 10})
    settle()
    (fitted,) = admin.get(PATH)
    assert (fitted["units"], fitted["failures"], fitted["history"]) == (5, 4, None)
    assert sum(fitted["after"]["counts"]) == sum(len(unit.cycles) for unit in units) + 30
    assert fitted["after"]["f1"] > 0.85


def test_a_history_without_a_failure_is_explained(admin, pump):
    failed = upload(admin, b"unit,cycle,x,failed\na,1,0.5,0\na,2,0.6,0\n")
    assert "No unit in the history failed" in failed["job"]["error"]


def test_an_admin_fits_a_model_and_follows_a_stream_in_the_browser(browse, admin):
    admin.add_stream("pump", FEATURES, structure="plant")
    admin.post("streams/pump/records/", as_records(LIVE.values[:-3]))
    page = browse(admin, "/streams/pump/prognosis/", refusals=True)
    page.get_by_role("link", name="Fit a model").click()
    page.get_by_label("Learn from").select_option("streams")
    page.get_by_role("button", name="Fit model").click()
    expect(page.get_by_role("alert")).to_contain_text("No stream has reached a failure")
    page.get_by_label("Learn from").select_option("history")
    page.set_input_files("[name=history]", {"name": "p.csv", "mimeType": "text/csv", "buffer": history_csv(fleet(6))})
    page.get_by_label("Horizon").fill("10")
    page.get_by_role("button", name="Fit model").click()
    expect(page.locator("[data-reliability] .scatterlayer .trace")).to_have_count(2, timeout=60_000)
    forecasts.sweep()
    expect(page.get_by_text("Over the threshold")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="pump").click()
    page.wait_for_selector("#trend .point")
    expect(page.locator("#trend .scatterlayer .point")).to_have_count(len(LIVE.values) - 3)
    page.get_by_label("Alert from").fill("80")
    page.get_by_role("button", name="Save threshold").click()
    expect(page.get_by_text("The threshold is saved.")).to_be_visible()
    assert admin.get(PATH)[0]["threshold"] == 0.8
    assert_accessible(page)

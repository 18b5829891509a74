from datetime import timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from labeling import learners, records, residuals
from labeling.models import Stream
from labeling.models.baselines import Baseline
from tests.browser import assert_accessible
from tests.client import ORIGIN, settle

PATH = "streams/span/baseline/"
FREQUENCY = "f <b>1</b>"
HOURS = np.arange(400)
AIR = 10 + 8 * np.sin(HOURS / 4) + np.random.default_rng(0).normal(0, 2, 400) + 30 * (HOURS >= 395)
DAMAGED = (HOURS >= 300) & (HOURS < 350)
MEASURED = 4 - 0.01 * (AIR + np.r_[AIR[0], AIR[:-1]]) - 0.05 * DAMAGED + np.random.default_rng(1).normal(0, 0.003, 400)


def at(hour):
    return (ORIGIN + timedelta(hours=int(hour))).isoformat()


FIT = {"conditions": ["air"], "start": at(1), "end": at(200)}


def bridge(admin):
    stream = admin.add_stream("span", [FREQUENCY, "air"], structure="bridge")
    rows = [{"time": at(hour), "values": {FREQUENCY: MEASURED[hour], "air": AIR[hour]}} for hour in HOURS]
    for hour in (*range(10, 290, 20), *range(302, 350, 9), 360, 380):
        rows[hour]["label"] = "damage" if DAMAGED[hour] else "normal"
    admin.post("streams/span/records/", rows)
    return stream


@pytest.fixture
def span(admin):
    stream = bridge(admin)
    admin.post(PATH, FIT)
    settle()
    return stream


def series(api, query=""):
    return api.get(f"{PATH}residuals/?feature={FREQUENCY}{query}")


def test_a_fit_reports_what_is_explained_and_flags_strange_conditions(span, viewer):
    state = viewer.get(PATH)
    assert (state["enabled"], state["job"], state["fitted"]["records"]) == (False, None, 200)
    assert state["fitted"]["conditions"][0]["outside"] >= 5
    assert state["fitted"]["features"][0]["residual_spread"] == pytest.approx(0.003, rel=0.3)
    found = series(viewer)
    assert found["measured"] == MEASURED.tolist()
    assert np.array(found["residual"])[DAMAGED].mean() == pytest.approx(-0.05, abs=0.003)
    assert all(found["outside"][-5:])
    assert not any(found["outside"][1:200])


def test_switching_relearns_the_stream_from_its_labels(span, admin):
    def means():
        settle()
        return [profile.mean[0] for profile in learners.current(Stream.objects.get(pk=span.pk)).profiles()]

    raw = means()
    assert admin.patch(PATH, {"enabled": True})["enabled"]
    assert sorted(means()) == pytest.approx([-0.05, 0], abs=0.006)
    later = [{"time": at(500 + hour), "values": {FREQUENCY: 3.75, "air": 10}} for hour in range(8)]
    admin.push(span, later)  # An everyday frequency, but too low for this temperature.
    assert admin.records(span)[-1]["state"] == "damage"
    admin.delete(PATH)
    assert means() == pytest.approx(raw, abs=0.05)
    assert admin.get(PATH) == {"enabled": False, "fitted": None, "job": None}


def test_a_record_has_one_residual_however_it_is_asked_for_and_whatever_arrives_late(span, admin):
    admin.patch(PATH, {"enabled": True})
    stream = Stream.objects.get(pk=span.pk)
    rows = records.read(stream, records.between(stream))
    together = learners.inputs(stream, rows).values
    admin.push(span, [{"time": at(249).replace(":00:00", ":30:00"), "values": {"air": -20}}])
    for picks in ([0], [250], [399, 3, 250, 252]):
        np.testing.assert_allclose(learners.inputs(stream, rows[np.array(picks)]).values, together[picks], atol=1e-7)


def test_a_failed_refit_leaves_the_old_baseline_in_use_and_a_good_one_replaces_it(span, admin):
    admin.patch(PATH, {"enabled": True})
    admin.push(span, [{"time": at(hour), "values": {FREQUENCY: hour, "air": 5}} for hour in range(500, 540)])
    assert admin.post(PATH, FIT | {"start": at(500), "end": at(600)})["job"]["status"] == "waiting"
    settle()
    state = admin.get(PATH)
    assert "“air” does not vary" in state["job"]["error"]
    assert (state["enabled"], state["fitted"]["records"]) == (True, 200)
    admin.post(PATH, FIT | {"end": at(60)})
    settle()
    assert admin.get(PATH)["fitted"]["records"] == 60
    assert Baseline.objects.count() == 1


@pytest.mark.parametrize("read_in_full", [100, 1000])
def test_a_long_span_is_thinned_without_changing_its_values(span, viewer, monkeypatch, read_in_full):
    whole = series(viewer)
    for name, value in {"PLOT_POINTS": 44, "PROBES": 10, "READ_IN_FULL": read_in_full}.items():
        monkeypatch.setattr(residuals, name, value)
    thin, exact = series(viewer), dict(zip(whole["time"], whole["expected"], strict=True))
    assert thin["thinned"]
    assert 20 < len(thin["time"]) <= 44
    assert thin["expected"] == pytest.approx([exact[time] for time in thin["time"]])
    assert series(viewer, f"&from={at(5)}&to={at(7)}")["time"] == [at(5), at(6), at(7)]
    assert series(viewer, f"&from={at(900)}")["time"] == []


def test_requests_that_cannot_work_are_explained(admin, engineer):
    bridge(admin)
    for change, message in [
        ({"end": at(10)}, "at least 30 records, and the period has 10"),
        ({"end": at(0)}, "ends before it begins"),
        ({"start": "spring"}, "start: not a time"),
        ({"conditions": []}, "Choose from 1 to 12"),
        ({"conditions": ["wind"]}, "no feature “wind”"),
        ({"conditions": ["air", FREQUENCY]}, "Leave at least one feature"),
    ]:
        response = admin.call("POST", PATH, FIT | change)
        assert response.status_code == 400
        assert message in response.json()["detail"]
    assert admin.call("PATCH", PATH, {"enabled": True}).status_code == 409
    assert admin.call("GET", f"{PATH}residuals/?feature=air").status_code == 404
    assert engineer.call("POST", PATH, FIT).status_code == 403


def test_an_admin_fits_a_baseline_and_switches_it_on_in_the_browser(browse, admin):
    bridge(admin).states.filter(name="damage").update(severity="severe")
    settle()
    page = browse(admin, "/streams/span/baseline/", refusals=True)
    expect(page.get_by_label("Healthy until")).to_have_value("2024-01-13T11:00")  # the damage's onset, not its label
    page.get_by_label("air", exact=True).check()
    page.get_by_label("Healthy until").fill("2024-01-01T09:00")
    page.get_by_role("button", name="Fit baseline").click()
    expect(page.get_by_role("alert")).to_contain_text("at least 30 records")
    page.get_by_label("Healthy until").fill("2024-01-09T00:00")
    page.get_by_role("button", name="Fit baseline").click()
    page.get_by_role("button", name="Switch on").click(timeout=60_000)
    expect(page.get_by_text("The classifier works on the residuals.")).to_be_visible()
    expect(page.get_by_text("air is outside the fitted range")).to_be_visible()
    expect(page.locator("#measured .ytitle")).to_have_text(FREQUENCY, timeout=30_000)
    expect(page.locator("#residual .scatterlayer .point")).to_have_count(400)
    assert_accessible(page)

    box = page.locator("#measured").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 150, steps=3)
    page.mouse.up()
    expect(page.locator("#residual .scatterlayer .point")).not_to_have_count(400)

    page.goto(f"/streams/span/records/{admin.get('streams/span/records/?limit=50')['results'][-1]['id']}/")
    expect(page.locator("#pickers").get_by_text("after the baseline").first).to_be_visible()

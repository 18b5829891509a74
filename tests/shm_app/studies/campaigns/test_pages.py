import csv
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.planning_systems import SYSTEMS
from labeling.spreadsheets import write_csv
from tests.browser import assert_accessible

HOME = "/structures/bridge/campaigns/"
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browse, engineer, stream):
    return browse(engineer, HOME)


def as_file(columns):
    return {"name": "runs.csv", "mimeType": "text/csv", "buffer": write_csv(columns)}


def download(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return list(csv.DictReader(Path(started.value.path()).read_text().splitlines()))


def traces(page, plot):
    page.wait_for_selector(f"#{plot} .main-svg")
    return {trace.get("name"): trace for trace in page.evaluate(f"document.getElementById('{plot}').data")}


def test_two_rounds_of_safe_excitation(page):
    girder, rng = SYSTEMS["girder"], np.random.default_rng(0)
    log = girder.start(rng)
    page.get_by_role("link", name="Start safe excitation").click()
    page.get_by_label("Name", exact=True).fill("Proof load")
    page.set_input_files("#file", as_file({"north": log.inputs[:, 0], "south": log.inputs[:, 1], "sag": log.output}))
    expect(page.get_by_label("Column name").last).to_have_value("sag")
    for row in range(2):
        page.get_by_label("Role").nth(row).select_option("Input")
        page.get_by_label("Lowest", exact=True).nth(row).fill("0")
        page.get_by_label("Highest", exact=True).nth(row).fill("100")
    page.get_by_label("Role").nth(2).select_option("Output")
    page.get_by_label("Highest safe value").fill("55")
    assert_accessible(page)
    page.get_by_role("button", name="Create campaign").click()
    path = log.inputs
    for number in (1, 2):
        page.get_by_role("button", name="Propose a ramp").click()
        expect(page.get_by_text("Risk of this ramp")).to_be_visible()
        expect(page.get_by_role("link", name="Download CSV")).to_have_count(0)
        drawn = traces(page, "map")
        assert 0 < sum(cell or 0 for row in drawn[None]["z"] for cell in row) < 51**2 / 4
        assert drawn["Next ramp"]["x"][0] == path[-1, 0]
        page.get_by_role("button", name="Approve this ramp").click()
        expect(page.get_by_text("Approved by engineer")).to_be_visible()
        path = np.vstack([path, [[float(row["north"]), float(row["south"])] for row in download(page, "Download CSV")]])
        for row, sag in enumerate(girder.measure(path, 5, rng)[0].output, 1):
            page.locator("#waiting").get_by_label(f"sag, row {row}").fill(f"{sag:.3f}")
        page.get_by_role("button", name="Save results").click()
        expect(page.get_by_text(f"The results of round {number} are in.")).to_be_visible()
    assert [row["round"] for row in download(page, "Download all results")] == [""] * 50 + ["1"] * 5 + ["2"] * 5


def test_two_rounds_of_boundary_exploration(page):
    def results(load, wind, paint):
        outcome = np.where(load + 2 * wind > 90, "<b>buckles</b>", "stands")
        return as_file({"load": load, "<i>wind</i>": wind, "paint": paint, "outcome": outcome})

    page.get_by_role("link", name="Start boundary exploration").click()
    page.get_by_label("Name", exact=True).fill("Buckling")
    page.set_input_files("#file", results(*np.random.default_rng(0).random((3, 100)) * [[100], [40], [1]]))
    expect(page.get_by_label("Role").last).to_have_value("nominal")
    page.get_by_role("button", name="Create campaign").click()
    for number in (1, 2):
        page.get_by_role("button", name="Propose runs").click()
        expect(page.get_by_text(f"Round {number}: 20 of 20 runs to do")).to_be_visible()
        expect(page.get_by_role("row", name="screened out")).to_contain_text("paint")
        assert "Proposed: midpoint" in traces(page, "map")
        expect(page.locator("#map .legend")).to_contain_text("<b>buckles</b>")
        expect(page.locator("#map .ytitle")).to_have_text("<i>wind</i>")
        runs = download(page, "Download CSV")
        load, wind, paint = (np.array([float(run[name]) for run in runs]) for name in ("load", "<i>wind</i>", "paint"))
        assert np.median(np.abs(load + 2 * wind - 90)) < 8
        if number == 2:
            assert_accessible(page)
        page.get_by_label("File of results").set_input_files(results(load, wind, paint))
        page.get_by_role("button", name="Upload results").click()
        expect(page.get_by_text(f"The results of round {number} are in.")).to_be_visible()
    expect(page.get_by_role("heading", name="140 results")).to_be_visible()


def test_two_rounds_of_gap_filling(page):
    page.get_by_role("link", name="Start gap filling").click()
    page.get_by_label("Name", exact=True).fill("Load cases")
    page.get_by_label("Column name").first.fill("load")
    page.get_by_label("Lowest").first.fill("0")
    page.get_by_label("Highest").first.fill("100")
    page.get_by_label("Column name").last.fill("bearing")
    page.get_by_label("Role").last.select_option("Factor: levels")
    page.get_by_label("Levels").last.fill("free; fixed")
    page.get_by_role("button", name="Create campaign").click()
    page.get_by_role("link", name="Campaign settings").click()
    page.get_by_label("Disallowed combinations").fill("load > 50 and bearing = fixed")
    page.get_by_role("button", name="Save").click()
    for number in (1, 2):
        page.get_by_label("Runs", exact=True).fill("6")
        page.get_by_role("button", name="Propose runs").click()
        expect(page.get_by_text(f"Round {number}: 6 of 6 runs to do")).to_be_visible()
        assert len(traces(page, "map")["Proposed: gap"]["x"]) == 6
        page.get_by_role("button", name="Mark as run").click()
        expect(page.get_by_text(f"The results of round {number} are in.")).to_be_visible()
    runs = download(page, "Download all results")
    assert len({(run["load"], run["bearing"]) for run in runs}) == 12
    assert max(float(run["load"]) for run in runs if run["bearing"] == "fixed") <= 50

"""The engineer's pages, in Chromium."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from labeling import scoring
from labeling.models import Event
from tests.browser import assert_accessible
from tests.client import ORIGIN, readings

MARKUP = "<img src=x onerror=alert(1)>"
STAGES = ["reference", "1 cm", "2 cm", "3 cm"]


def send(api, stream, records):
    api.post(f"streams/{stream.slug}/records/", records)
    scoring.finish(stream.pk)


def ready(page):
    """Wait until the labeling page takes keys, and give the minute of the record that it shows."""
    expect(page.locator("#bench")).to_have_attribute("aria-busy", "false")
    if page.locator("#work").is_hidden():
        return None
    shown = datetime.fromisoformat(page.inner_text("#subject time")).replace(tzinfo=UTC)
    return (shown - ORIGIN) // timedelta(minutes=1)


def press(page, key):
    page.keyboard.press(key)
    return ready(page)


def name_state(page, name):
    page.keyboard.press("n")
    page.keyboard.type(name)
    return press(page, "Enter")


def drag(page, start, end):
    box = page.locator("#timeline .nsewdrag").nth(1).bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 8, steps=3)
    page.mouse.up()


def labels(api, stream):
    return [record["label"] for record in api.records(stream)]


def test_a_handful_of_answers_gives_each_stage_of_a_settlement_its_state(browse, admin, engineer):
    stream = admin.add_stream("pier")
    send(admin, stream, [row for stage in range(4) for row in readings(140, 25 * stage, start=140 * stage)])
    page = browse(engineer, "/", height=768)
    page.get_by_role("link", name="Label pier").click()
    minute, answers = ready(page), 0
    while minute is not None and (answers < 4 or stream.states.count() < 4):
        minute, answers = name_state(page, STAGES[minute // 140]), answers + 1
    assert answers <= 8
    assert page.evaluate("document.documentElement.scrollHeight") == 768
    scoring.finish(stream.pk)
    right = [record["state"] == STAGES[minute // 140] for minute, record in enumerate(admin.records(stream))]
    assert sum(right) >= 0.98 * len(right)


def test_a_round_by_keyboard_alone_with_undo_until_the_budget_is_spent(browse, admin, engineer):
    stream = admin.add_stream("deck", strategy="alternating", budget={"labels": 3, "unit": "total"})
    send(admin, stream, readings(80))
    page = browse(engineer, "/label/")
    outcome, first = page.locator("#outcome"), ready(page)
    page.wait_for_load_state("networkidle")
    second = name_state(page, "normal")
    expect(outcome).to_contain_text("as normal, a new state. 80 of the 80 records around it changed state")
    assert_accessible(page)
    assert page.locator("#work [aria-pressed=true], #work :checked:not(option)").count() == 0

    page.keyboard.press("t")
    page.keyboard.type("1 bolt is loose")
    page.keyboard.press("Enter")
    press(page, "1")
    assert (labels(admin, stream)[second], Event.objects.last().note) == ("normal", "1 bolt is loose")
    assert press(page, "u") == second
    assert labels(admin, stream)[second] is None
    expect(page.locator("#budget")).to_have_text("Budget left: 2")

    third = press(page, "b")
    fourth = press(page, "s")
    assert press(page, "c") is None
    expect(page.get_by_role("heading", name="No budget left")).to_be_visible()
    expect(page.locator("#idle")).to_contain_text("An admin can top it up")
    press(page, "1")
    given = {minute: label for minute, label in enumerate(labels(admin, stream)) if label}
    assert given == {first: "normal", second: "bad data", fourth: "cannot tell"}
    assert third not in given

    admin.post("streams/deck/top-up/", {"labels": 1})
    expect(page.locator("#budget")).to_have_text("Budget left: 1")


def test_a_dragged_period_is_labeled_and_taken_back_whole(browse, admin, engineer, stream):
    admin.patch("streams/deck/", {"time_zone": "Asia/Tokyo"})
    send(admin, stream, readings(200))
    page = browse(engineer, "/streams/deck/")
    expect(page.locator("#shown")).to_contain_text("200 records, 2024-01-01 09:00 to 2024-01-01 12:19")
    page.get_by_role("button", name="Label a period").click()
    drag(page, 0.25, 0.5)
    page.get_by_role("dialog").get_by_label("State").fill("frost")
    expect(page.locator("#period-count")).to_contain_text("at no cost")
    page.get_by_role("button", name="Label these records").click()
    expect(page.locator("#legend")).to_contain_text("frost")
    labeled = [minute for minute, label in enumerate(labels(admin, stream)) if label == "frost"]
    assert (labeled[0], labeled[-1]) == pytest.approx((49, 99), abs=2)
    expect(page.locator("#labeled")).to_contain_text(f"Labeled {len(labeled)} records as frost")
    assert_accessible(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#labels")).to_have_text("0")
    assert not any(labels(admin, stream))

    page.get_by_role("button", name="Zoom", exact=True).click()
    drag(page, 0.5, 0.6)
    expect(page.locator("#shown")).to_contain_text(re.compile(r"^2\d records, 2024-01-01 10:[34]"))
    page.get_by_role("button", name="f1").click()
    expect(page.locator("th[aria-sort=descending]")).to_contain_text("f1")
    values = [float(text.replace("−", "-")) for text in page.locator("#table td:nth-child(6)").all_inner_texts()]
    assert values == sorted(values, reverse=True)


def test_a_record_from_the_table_is_corrected_and_put_to_a_colleague(browse, admin, engineer, stream):
    send(engineer, stream, readings(20, label="normal") + readings(20, 9, start=20, label="cold"))
    page = browse(engineer, "/streams/deck/", width=820, height=1180)
    page.get_by_role("link", name="2024-01-01 00:39:00").click()
    assert (ready(page), press(page, "ArrowLeft")) == (39, 38)
    page.get_by_role("button", name="normal").click()
    expect(page.locator("#reason")).to_have_text("Labeled normal.")
    ready(page)
    press(page, "o")
    page = browse(admin, "/label/")
    assert ready(page) == 38
    expect(page.locator("#opinions li")).to_have_count(0)
    press(page, "2")
    expect(page.locator("#outcome")).to_contain_text("Your colleague's “normal” stands")
    page.goto("/streams/deck/model/")
    expect(page.locator("#disagreements tbody tr")).to_have_text(re.compile("00:38:00normalcold admin"))


def test_names_stay_text_on_every_page_and_plot(browse, admin, viewer):
    features = [MARKUP, "=1+1", "<b>%{x}</b>"]
    stream = admin.add_stream("deck", features, name=MARKUP, units={MARKUP: "<i>"}, instructions=MARKUP)
    for start in (0, 20, 40):
        rows = readings(10, start=start, label=MARKUP, features=features)
        send(admin, stream, rows + readings(10, 3, start=start + 10, label="=1+1", features=features))
    page = browse(viewer, f"/streams/deck/records/{admin.records(stream)[0]['id']}/")
    expect(page.locator("#space .g-xtitle, #space .g-ytitle").filter(has_text=re.compile("<")).first).to_be_visible()
    expect(page.locator("#series")).to_contain_text("<img s")
    expect(page.get_by_role("button", name="Cannot tell")).to_be_hidden()
    for path, place in [("/streams/deck/", "#timeline"), ("/streams/deck/model/", "#looks"), ("/", "#streams")]:
        page.goto(path)
        expect(page.locator(place)).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0
        if place != "#timeline":
            assert_accessible(page)


def test_empty_pages_say_what_to_do_and_fill_by_themselves(browse, admin):
    page = browse(admin)
    expect(page.get_by_role("link", name="New stream")).to_be_visible()
    stream = admin.add_stream("deck")
    for tab, advice in [("", "Connect a sensor"), ("label/", "Import a file"), ("model/", "Start labeling")]:
        page.goto(f"/streams/deck/{tab}")
        expect(page.get_by_role("link", name=advice)).to_be_visible()
    page.goto("/structures/deck/")
    expect(page.locator("#streams")).to_contain_text("No records yet")
    send(admin, stream, readings(5, label="normal"))
    expect(page.locator("#streams")).to_contain_text("normal")

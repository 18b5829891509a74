import json
import subprocess

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from labeling import accounts, alerts
from labeling.locks import locked
from labeling.models import Stream
from tests.browser import assert_accessible
from tests.client import readings
from tests.programs import required

MARKUP = "<img src=x onerror=alert(1)>"
PASSWORD = "girder rivet lantern"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page, name):
    """Press a button after which the page loads again."""
    with page.expect_event("load"):
        press(page, name)


def choose_password(page):
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Repeat it").fill(PASSWORD)
    page.keyboard.press("Enter")


def run_curl_line(page, folder):
    required("curl")
    line = page.locator("#curl").text_content().replace("curl ", "curl --noproxy '*' ", 1)
    return json.loads(subprocess.run(["sh", "-c", line], capture_output=True, check=True, cwd=folder).stdout)


def test_a_new_admin_goes_from_an_empty_install_to_the_first_record(browse, tmp_path):
    awkward = 'it\'s $(touch ran) `touch ran` "x" \\ µε YOUR_KEY'
    page = browse(None, accounts.first_admin_path())
    assert_accessible(page)
    page.get_by_label("User name").fill("owner")
    choose_password(page)

    page.get_by_label("Name of the structure").fill("Große Brücke")
    page.get_by_label("Name of the stream").fill("Deck vibration")
    page.get_by_label("Features").fill(f"f1 [Hz]\n\n{awkward}\n")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    assert_accessible(page)
    save(page, "Create stream")

    page.get_by_label("Name of a new key").fill("logger")
    press(page, "Create key")
    expect(page.locator("#curl")).to_contain_text("Bearer shm_sensor_")
    assert run_curl_line(page, tmp_path)["accepted"] == 1
    assert not list(tmp_path.iterdir())
    expect(page.get_by_text("The first record has arrived")).to_be_visible()
    stream = Stream.objects.get(slug="grosse-brucke-deck-vibration")
    assert (stream.structure.name, stream.features, stream.units) == ("Große Brücke", ["f1", awkward], {"f1": "Hz"})

    page.reload()
    assert "shm_sensor_" not in page.content()
    page.get_by_label("Name of a new key").fill("second logger")
    press(page, "Create key")
    expect(page.locator("#key-list form")).to_have_count(2)
    assert run_curl_line(page, tmp_path)["duplicates"] == 1


def test_an_admin_renames_and_merges_states(browse, admin, stream):
    admin.post("streams/deck/records/", readings(3, label="cold") + readings(2, start=3, label="frsot"))
    page = browse(admin, "/streams/deck/settings/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Name of frsot").fill("frost")
    page.get_by_label("Severity of frsot").select_option("watch")
    press(page, "Save frsot")
    page.get_by_label("State that remains").select_option(label="frost")
    page.get_by_label("State to merge").select_option(label="cold")
    save(page, "Merge")
    expect(page.get_by_text("The states are merged.")).to_be_visible()
    assert [(state["name"], state["severity"]) for state in admin.get("streams/deck/states/")] == [("frost", "watch")]
    assert [record["label"] for record in admin.records(stream)] == ["frost"] * 5


def test_an_admin_sets_budget_features_and_silence_then_deletes_the_stream(browse, admin, stream):
    page = browse(admin, "/streams/deck/settings/", width=820)
    page.get_by_label("Unit of the budget").select_option("week")
    page.get_by_label("Ask for up to").fill("5")
    page.get_by_label("Save up at most").fill("8")
    save(page, "Save budget")
    save(page, "Top up")
    expect(page.locator("#budget dd")).to_have_text(["15", "0", "15", "10"])
    page.get_by_label("Retire f2").check()
    page.get_by_label("Name of a new feature").fill("tilt.x ")
    page.get_by_label("Unit of the new feature").fill("mrad")
    save(page, "Save features")
    page.locator("#silence-minutes").fill("45")
    with page.expect_response("**/silence/"):
        press(page, "Save alerts")
    saved = admin.get("streams/deck/")
    assert saved["budget"] == {"labels": 5, "per": 1, "unit": "week", "cap": 8}
    assert (saved["features"], saved["retired"], saved["units"]["tilt.x"]) == (["f1", "f2", "tilt.x"], ["f2"], "mrad")
    assert admin.get("streams/deck/silence/")["minutes"] == 45

    expect(page.get_by_role("button", name="Delete this stream")).to_be_disabled()
    page.get_by_label("to confirm").fill("deck")
    save(page, "Delete this stream")
    assert not Stream.objects.exists()


def test_an_invited_engineer_signs_in_and_acknowledges_an_alert(browse, admin, stream):
    with locked(stream.pk) as fresh:
        for kind in ("severe", "budget", "silent"):
            alerts.begin(fresh, kind, "Something is the matter.")
    page = browse(admin, "/users/")
    page.get_by_label("User name").fill("inspector")
    page.locator("[data-scope]").select_option("bridge")
    press(page, "Invite")
    expect(page.locator("#people")).to_contain_text("Engineer of bridge")

    page = browse(None, page.locator("#link-value").text_content())
    choose_password(page)
    save(page, "Sign out")
    page.goto("/alerts/")
    assert_accessible(page)
    page.get_by_label("User name").fill("inspector")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("What was done").first.fill("Battery changed")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Acknowledge all on this page")
    expect(page.get_by_text("Nothing to acknowledge")).to_be_visible()
    assert admin.get("alerts/?status=all")["results"][0]["note"] == "Battery changed"


@pytest.fixture
def marked_up(admin, viewer):
    """Everything that can be named is named in markup, or as a formula."""
    features = (MARKUP, "=1+1")
    named = {"name": MARKUP, "units": {MARKUP: MARKUP}, "instructions": f"</textarea>{MARKUP}"}
    stream = admin.add_stream("deck", features, structure="bridge", **named)
    admin.patch("structures/bridge/", {"name": MARKUP})
    for name in features:
        admin.post("streams/deck/states/", {"name": name, "severity": "severe"})
    admin.post("streams/deck/keys/", {"name": MARKUP})
    admin.post("account/tokens/", {"name": MARKUP})
    admin.patch(f"users/{viewer.user.pk}/", {"grants": {"bridge": "engineer"}})
    admin.push(stream, readings(2, label=MARKUP, features=features, origin=timezone.now()))
    admin.post(f"streams/deck/records/{stream.first_id + 1}/label/", {"label": "=1+1", "note": MARKUP})


def test_every_admin_page_keeps_names_as_text_fits_a_tablet_and_is_accessible(marked_up, browse, admin, viewer):
    page = browse(admin, "/new-stream/", width=768)
    page.get_by_label("Features").fill(f"{MARKUP}, =1+1")
    expect(page.locator("#preview .badge")).to_have_text([MARKUP, "=1+1"])
    streams, structures = "/streams/deck", "/structures/bridge"
    for address in (
        *(f"{streams}/settings/", f"{streams}/activity/", f"{structures}/settings/"),
        *("/alerts/", "/users/", f"/users/{viewer.user.pk}/", "/account/", "/activity/"),
    ):
        page.goto(address)
        assert MARKUP in page.locator("main").inner_text(), address
        assert not page.locator("main img").count(), address
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, address
        assert_accessible(page)

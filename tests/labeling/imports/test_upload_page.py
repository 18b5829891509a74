from playwright.sync_api import expect

from labeling.models import Stream
from tests import loggers
from tests.browser import assert_accessible


def choose(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_a_loggers_file_becomes_a_stream(browse, admin):
    page = browse(admin, "/import/")
    choose(page, "Pier 2.dat", loggers.TOA5)
    expect(page.locator("#notes")).to_contain_text("'RECORD' is a counter")
    page.get_by_label("Read Ts as").select_option("Leave out")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    page.keyboard.press("Tab")
    expect(page.locator("#records")).to_contain_text("2024-03-05 06:00:00.200+01:00")
    page.get_by_label("Name of the structure").fill("Süd bridge")
    page.get_by_role("button", name="Create the stream and import").click()

    expect(page.locator(".import")).to_contain_text("2 new records, 0 already stored, 1 rejected")
    stream = Stream.objects.get(slug="sud-bridge-pier-2")
    assert stream.structure.name == "Süd bridge"
    assert (stream.name, stream.units, stream.time_zone) == ("Pier 2", {"Strain": "um/m"}, "Europe/Berlin")
    assert [record["values"] for record in admin.records(stream)] == [{"Strain": 12.5}, {"Strain": -0.75}]


def test_a_messy_file_is_settled_in_the_preview_imported_exported_and_undone(browse, engineer, stream):
    page = browse(engineer, "/streams/deck/files/")
    rows = "Date;F1;<b>gauge</b>\n01/02/2024 10:00;1,5;7\n02/02/2024 11:00;oops;8\n03/02/2024 12:00;2,5;9\n"
    choose(page, "site.csv", rows.encode())
    start = page.get_by_role("button", name="Import", exact=True)
    expect(page.locator("#date-question")).to_contain_text("01/02/2024 10:00")
    expect(start).to_be_disabled()
    assert_accessible(page)
    page.get_by_role("button", name="The day").click()
    expect(page.locator("#problem")).to_contain_text("no feature '<b>gauge</b>'")
    page.get_by_label("Read <b>gauge</b> as").select_option("f2")
    expect(page.locator("#notes")).to_contain_text("Row 3 will be rejected")
    start.click()

    expect(page.locator(".import")).to_contain_text("Row 3: 'F1': 'oops' is not a number.")
    page.get_by_label("To", exact=True).fill("2024-02-01")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert [line.split(",")[:3] for line in lines[1:]] == [["2024-02-01T10:00:00.000000+00:00", "1.5", "7.0"]]

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".import")).to_contain_text("2 records removed.")
    assert engineer.records(stream) == []

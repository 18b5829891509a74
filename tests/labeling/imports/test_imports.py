from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from labeling import jobs
from labeling.imports import claims, uploads
from labeling.models import Job
from labeling.models.imports import FilePart, Upload
from labeling.reading import grid
from tests.client import add_user, readings, settle

PATH = "streams/deck/imports/"


def csv(records, label=""):
    rows = [f"{record['time']},{record['values']['f1']},{record['values']['f2']},{label}\n" for record in records]
    return "time,f1,f2,label\n" + "".join(rows)


def undated(numbers):
    return "f1,f2\n" + "".join(f"{number}.5,0\n" for number in numbers)


def send(api, content, query=""):
    return api.call("POST", PATH + query, content, "text/csv")


def imported(api, content, query=""):
    response = send(api, content, query)
    assert response.status_code == 202, response.content
    settle()
    return api.get(f"{PATH}{response.json()['id']}/")


def undone(api, entry):
    api.post(f"{PATH}{entry['id']}/undo/")
    settle()
    return api.get(f"{PATH}{entry['id']}/")


def column(api, stream, name):
    return [(record | record["values"])[name] for record in api.records(stream)]


ROWS = readings(10)


def test_an_import_reports_its_rows_and_is_scored(engineer, stream):
    entry = imported(engineer, csv(ROWS, "normal") + "2024-02-01,=1+1,2,\n", "?name=may.csv")
    assert (entry["name"], entry["status"], entry["accepted"], entry["rejected_count"]) == (
        "may.csv",
        "imported",
        10,
        1,
    )
    assert column(engineer, stream, "state") == ["normal"] * 10
    report = engineer.call("GET", f"{PATH}{entry['id']}/rejected.csv").content
    assert report == b"row,error\n12,'f1': '=1+1' is not a number.\n"
    assert not FilePart.objects.exists()


def test_a_preview_stores_nothing_and_a_file_with_a_problem_is_not_imported(engineer, stream):
    content = "time,f1,f2\n01/02/2024,1,2\n"
    assert engineer.call("POST", f"{PATH}preview/", content).json()["date_orders"] == ["day-first", "month-first"]
    assert "date-order option" in send(engineer, content).json()["detail"]
    assert "No row can be used. Row 2" in send(engineer, "time,f1,f2\n2024-01-01,inf,2\n").json()["detail"]
    assert engineer.get(PATH) == engineer.records(stream) == []


def test_an_overlapping_file_adds_only_what_is_new(engineer, stream):
    imported(engineer, csv(ROWS[:6]))
    entry = imported(engineer, csv(ROWS[4:]))
    assert (entry["accepted"], entry["duplicates"]) == (4, 2)


def test_files_without_dates_follow_one_another_and_are_not_stored_twice(engineer, stream):
    files = [range(5), [0, 20, 21], range(5), [0, 20, 21, 22], [0, 20]]
    assert [imported(engineer, undated(numbers))["accepted"] for numbers in files] == [5, 3, 0, 1, 0]
    assert column(engineer, stream, "f1") == [0.5, 1.5, 2.5, 3.5, 4.5, 0.5, 20.5, 21.5, 22.5]


def test_only_an_admin_adds_a_feature_with_a_file(admin, engineer, stream):
    content = "time,f1,f2,wind\n,,,m/s\n2024-01-01,1,2,3\n"
    assert send(engineer, content, "?add=wind").status_code == 403
    imported(admin, content, "?add=wind")
    assert (column(admin, stream, "wind"), admin.get("streams/deck/")["units"]) == ([3], {"wind": "m/s"})


def test_an_interrupted_import_goes_on_and_counts_each_row_once(engineer, stream, monkeypatch):
    monkeypatch.setattr(grid, "CHUNK_CELLS", 12)
    entry, store = send(engineer, csv(ROWS)).json(), claims.store_imported

    def fail_third(entry, *rest):
        if entry.batches == 2:
            raise OperationalError
        return store(entry, *rest)

    monkeypatch.setattr(claims, "store_imported", fail_third)
    with pytest.raises(OperationalError):
        jobs.run(entry["job"])
    assert len(engineer.records(stream)) == 6
    monkeypatch.setattr(claims, "store_imported", store)
    Job.objects.update(status=Job.Status.WAITING)
    settle()
    entry = engineer.get(f"{PATH}{entry['id']}/")
    assert (entry["status"], entry["accepted"], entry["duplicates"]) == ("imported", 10, 0)


def test_an_import_that_fails_says_why(engineer, stream):
    entry = imported(engineer, "f1,f2,label\n" + "".join(f"{n}.5,1,state {n}\n" for n in range(101)))
    assert (entry["status"], "at most 100 states" in entry["error"]) == ("failed", True)
    assert not Upload.objects.exists()


def test_undo_removes_the_records_and_what_the_model_learned(engineer, stream):
    engineer.push(stream, readings(5, start=100, label="normal"))
    entry = undone(engineer, imported(engineer, csv(ROWS, "wrong")))
    assert (entry["status"], entry["removed"]) == ("undone", 10)
    assert [engineer.get("streams/deck/")[count] for count in ("records", "labels")] == [5, 5]
    engineer.push(stream, readings(5, start=200))
    assert set(column(engineer, stream, "state")) == {"normal"}
    assert engineer.call("POST", f"{PATH}{entry['id']}/undo/").status_code == 409
    assert imported(engineer, csv(ROWS, "right"))["accepted"] == 10


def test_undo_keeps_what_a_sensor_sent_before_or_after(engineer, stream, sensor):
    sensor.push(stream, ROWS[:2])
    entry = imported(engineer, csv(ROWS, "wrong"))
    assert sensor.push(stream, ROWS[7:9])["duplicates"] == 2
    entry = undone(engineer, entry)
    assert (entry["removed"], entry["kept_shared"]) == (6, 4)
    assert column(engineer, stream, "f1") == [record["values"]["f1"] for record in ROWS[:2] + ROWS[7:9]]
    assert column(engineer, stream, "label") == [None] * 4
    assert engineer.get("streams/deck/")["labels"] == 0


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_records_of_two_imports_go_with_the_last_of_them(engineer, stream, order):
    entries = [imported(engineer, csv(rows, "normal")) for rows in (ROWS[:6], ROWS[4:])]
    undone(engineer, entries[order[0]])
    assert column(engineer, stream, "label") == ["normal"] * 6
    undone(engineer, entries[order[1]])
    assert engineer.records(stream) == []


def test_undo_keeps_records_that_were_labeled_since(engineer, stream):
    entry = imported(engineer, csv(ROWS, "normal"))
    engineer.post(f"streams/deck/records/{engineer.records(stream)[3]['id']}/label/", {"label": "cracked"})
    entry = undone(engineer, entry)
    assert (entry["removed"], entry["kept_labeled"]) == (9, 1)
    assert column(engineer, stream, "label") == ["cracked"]


def test_undo_stops_an_import_that_has_not_run(engineer, stream):
    assert undone(engineer, send(engineer, csv(ROWS)).json())["status"] == "undone"
    assert engineer.records(stream) == []


def test_only_its_author_or_an_admin_undoes_an_import(admin, engineer, stream):
    entry = imported(engineer, csv(ROWS))
    assert add_user("other", "engineer").call("POST", f"{PATH}{entry['id']}/undo/").status_code == 409
    assert undone(admin, entry)["removed"] == 10


def test_a_file_arrives_in_parts_that_only_its_sender_can_use(admin, engineer, viewer, stream, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 400)
    content = csv(ROWS).encode()
    assert viewer.call("POST", "uploads/", {"name": "a.csv", "size": 1}).status_code == 403
    upload = engineer.post("uploads/", {"name": "a.csv", "size": len(content)})["id"]

    def put(api, number, data):
        return api.call("PUT", f"uploads/{upload}/{number}/", data, "application/octet-stream").status_code

    assert [put(engineer, 1, content[400:]), put(engineer, 0, b"short"), put(admin, 0, content[:400])] == [
        204,
        400,
        404,
    ]
    assert "Part 0 of the upload has not arrived" in send(engineer, "", f"?upload={upload}").json()["detail"]
    put(engineer, 0, content[:400])
    assert send(admin, "", f"?upload={upload}").status_code == 404
    assert imported(engineer, "", f"?upload={upload}")["accepted"] == 10


def test_uploads_that_led_to_no_import_are_cleared_away(admin, engineer):
    admin.post("uploads/", {"name": "stale", "size": 1})
    Upload.objects.update(started_at=timezone.now() - timedelta(days=2))
    for name in ("first", "second"):
        engineer.post("uploads/", {"name": name, "size": uploads.UPLOAD_BYTES})
    assert [upload.name for upload in Upload.objects.all()] == ["second"]
    assert engineer.call("POST", "uploads/", {"name": "huge", "size": uploads.UPLOAD_BYTES + 1}).status_code == 400

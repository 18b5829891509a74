from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from models_engine.errors import InputError
from tests.reading import read


def times(*cells, name="time", **options):
    file = read(f"{name};x\n" + "".join(f"{cell};1.5\n" for cell in cells), **options)
    assert not file.rejected
    return file.times


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14T15:09:26.5",
        "2024-03-14 16:09:26,5+01:00",
        "2024-03-14t15:09:26.500000000z",
        "2024-03-14 10:09:26.5 -0500",
        "2024-03-14 15:09:26.5 UTC",
        "2024/3/14 15:09:26.5",
        "14.03.2024 15:09:26.5",
        "14.3.24, 15:09:26.5",
        "14/03/2024 15:09:26.5",
        "3/14/2024 3:09:26.5 PM",
        "14-Mar-2024 15:09:26.5",
        "March 14, 2024 3:09:26.5 pm",
        "20240314T150926.5Z",
        "1710428966.5",
        "1710428966500",
        "1710428966500000000",
        "45365,63155671296",
    ],
)
def test_ways_to_write_one_instant(cell):
    assert times(cell) == ["2024-03-14T15:09:26.500000"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Date;Time", "14.03.2024;15:09"),
        ("Uhrzeit;Datum", "15:09:00;14.03.2024"),
        ("date;time", "2024-03-14 00:00:00;3:09 PM"),
        ("date;time", "20240314;15:09"),
        ("Year;Month;Day;Hour;Minute", "2024;3;14;15;9"),
        ("timestamp", "20240314150900"),
        ("logged at", "2024-03-14 15:09"),
        ("ts", "1710428940"),
        ("Time (UTC+01:00)", "2024-03-14 16:09"),
    ],
)
def test_ways_to_lay_out_the_time(name, cell):
    assert times(cell, name=name) == ["2024-03-14T15:09:00"]


def test_noon_and_midnight():
    cells = ["3/14/2024 12:05 AM", "3/14/2024 12:05 PM", "3/14/2024 24:00"]
    assert times(*cells) == ["2024-03-14T00:05:00", "2024-03-14T12:05:00", "2024-03-15T00:00:00"]


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024 10:00", "01/02/2024 11:00"],
        ["01/01/2024", "02/01/2024", "03/01/2024"],
        ["01/01/2024 08:00", "01/01/2024 09:00", "02/01/2024 08:00", "02/01/2024 09:00"],
        ["24/07/20 21:00", "24/07/20 21:30"],
    ],
)
def test_a_date_order_that_the_rows_cannot_prove_is_asked_for(cells):
    with pytest.raises(InputError, match=r"could be day-first or .*date-order option"):
        times(*cells)
    assert len(times(*cells, date_order="day-first")) == len(cells)


def test_running_through_midnight_proves_the_order():
    assert times("01/02/2024 22:00", "01/02/2024 23:00", "02/02/2024 00:00")[0] == "2024-02-01T22:00:00"
    assert times("01/02/2024 22:00", "01/02/2024 23:00", "01/03/2024 00:00")[0] == "2024-01-02T22:00:00"


def test_the_last_row_of_a_long_file_can_prove_the_order():
    assert times(*["01/02/2024 10:00"] * 31_000, "01/13/2024 10:00")[0] == "2024-01-02T10:00:00"


@pytest.mark.parametrize("minutes", [1, 30, 60])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", (3, 30)),
        ("Europe/Berlin", (10, 26)),
        ("America/Havana", (11, 2)),
        ("America/Santiago", (4, 6)),
    ],
)
def test_wall_clock_times_come_back_through_daylight_saving(zone, day, minutes, direction):
    start = datetime(2024, *day, 21, tzinfo=UTC)
    instants = [start + timedelta(minutes=n) for n in range(0, 720, minutes)][::direction]
    cells = [f"{instant.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}" for instant in instants]
    assert times(*cells, zone=zone) == [f"{instant:%Y-%m-%dT%H:%M:%S}" for instant in instants]


def test_a_logger_that_missed_the_spring_change_loses_no_row():
    file = read("time,x\n2024-03-31 01:30,1\n2024-03-31 02:30,1\n2024-03-31 03:30,1\n", zone="Europe/Berlin")
    assert len(set(file.times)) == 3
    assert "keeps standard time" in file.notes


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("0001-01-01 00:00", "outside the years"),
        ("9999-12-31 23:59", "outside the years"),
        ("2024-02-30 10:00", "cannot be read as a time"),
        ("", "no time"),
    ],
)
def test_a_bad_time_costs_only_its_row(cell, cause):
    file = read(f"time,x\n{cell},1\n2024-01-01 10:00,2\n2024-01-01 11:00,3\n", zone="Asia/Tokyo")
    assert cause in file.rejected[2]
    assert file.values == [[2], [3]]


def test_elapsed_time_is_not_taken_for_a_date():
    file = read("Time [ms],x\n45000,1\n45250,2\n")
    assert (file.dated, file.times) == (False, ["1970-01-01T00:00:45", "1970-01-01T00:00:45.250000"])


def test_times_of_day_alone_are_refused():
    with pytest.raises(InputError, match="no dates"):
        times("10:00:00", "10:00:01")

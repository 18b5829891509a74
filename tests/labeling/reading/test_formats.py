import csv
import gzip
import io
import json
import os
import random
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from labeling.reading import Options, limits, read_records, source
from models_engine.arrays import LARGEST_VALUE
from models_engine.errors import InputError
from tests import loggers
from tests.reading import read

CLEAN = "time,force,strain,label\n2024-03-14 10:00:00,1234.5,-0.25,cold\n2024-03-14 10:00:01,7,0.125,Tür offen\n"
TIMES = ["2024-03-14T10:00:00", "2024-03-14T10:00:01"]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
OBJECTS = [
    {"time": TIMES[0], "values": {"force": 1234.5, "strain": -0.25}, "label": "cold"},
    {"time": TIMES[1], "Force": 7, "strain": "0.125", "label": "Tür offen"},
]
CELLS = [
    HEADER.strip().split(","),
    [datetime.fromisoformat(TIMES[0]), 1234.5, -0.25, "cold"],
    [datetime.fromisoformat(TIMES[1]), 7.0, 0.125, "Tür offen"],
]


def parquet():
    pl.DataFrame(CELLS[1:], CELLS[0], orient="row").write_parquet(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Excel's UTF-8": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "typographic minus": CLEAN.replace("-0.25", "−0.25"),
    "bars": CLEAN.replace(",", "|"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "tightly quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "titles": "Bridge 7, span 2\nExported,2024-04-01\nSerial,4711\n\n" + CLEAN,
    "groups and units": ",loads,loads,\n" + HEADER + ",kN,µm/m,\n" + BODY,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "careless names": " Time ,FORCE,  strain,Label\n" + BODY,
    "no last line end": CLEAN.strip(),
    "a counter": f",{HEADER}0,{ROWS[0]}1,{ROWS[1]}".replace(",time", "#,time"),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON": json.dumps(OBJECTS, indent=1),
    "an API's reply": json.dumps({"results": OBJECTS, "next": None}),
    "JSON Lines": "".join(json.dumps(record) + "\n" for record in OBJECTS),
    "workbook": loggers.workbook(About=[["Read me"]], Data=[[], [None, "Title"], *([None, *row] for row in CELLS)]),
    "Parquet": parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_records(form):
    file = read(SAVED[form])
    assert [name.lower() for name in file.features] == ["force", "strain"]
    assert (file.times, file.values) == (TIMES, [[1234.5, -0.25], [7, 0.125]])
    assert (file.labels, file.rejected) == (["cold", "Tür offen"], {})


def test_toa5_has_units_a_counter_and_fractions_of_a_second():
    file = read(loggers.TOA5)
    assert file.units == {"Strain": "um/m", "Ts": "Deg C"}
    assert file.times[1] == "2024-03-05T06:00:00.100000"
    assert file.values == [[12.5, 4.25], [None, 4.5], [-0.75, 4.75]]
    assert "'RECORD' is a counter" in file.notes
    assert "'Status' holds text" in file.notes


def test_catman_counts_seconds_from_its_start_and_marks_dead_channels():
    file = read(loggers.catman())
    assert file.units == {"DMS": "µm/m", "Brücke": "°C", "Weg": "mm"}
    assert file.times == ["2024-03-04T09:00:10", "2024-03-04T09:00:10.500000"]
    assert file.values == [[1.25, 14.5, None], [-0.0125, 14.75, None]]


def test_catman_channels_of_another_rate_keep_their_own_times():
    file = read(loggers.catman(("2000 ms", "2,000")))
    assert (file.times[1], file.values[1]) == ("2024-03-04T09:00:10.500000", [-0.0125, None, None])
    assert (file.times[3], file.values[3]) == ("2024-03-04T09:00:12", [None, 14.75, None])


def test_hobo_names_its_zone_and_its_sensors():
    file = read(loggers.HOBO, zone="Europe/Berlin")
    assert file.units == {"Temp top": "°C", "Temp base": "°C"}
    assert file.times[0] == "2023-09-15T06:00:00"
    assert file.values[1] == [10.25, None]


def test_a_regional_encoding_can_be_named():
    assert read("time,прогиб\n2024-01-01,1\n".encode("cp1251"), encoding="cp1251").features == ["прогиб"]


def test_an_accent_far_down_a_windows_file_is_read():
    assert read((HEADER + ROWS[0] * 30_000 + ROWS[1]).encode("cp1252")).labels[-1] == "Tür offen"


def test_row_numbers_and_quoted_line_breaks_survive_the_edges_of_blocks(monkeypatch):
    rows = "".join(f'2024-01-01 00:00:{n:02},{n}.5,"two\nlines"\n' for n in range(40))
    monkeypatch.setattr(source.Source, "is_short", False)
    file = read_records(f"time,x,note\n{rows}2024-01-02,bad,\n".encode())
    monkeypatch.setattr(source, "BLOCK_CHARACTERS", 50)
    batches = list(file.batches())
    assert len(batches) > 10
    assert [row for batch in batches for row in batch.rows] == list(range(2, 82, 2))
    assert [rejection.row for batch in batches for rejection in batch.rejected] == [82]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (HEADER, "no rows of data"),
        ("name,colour\nAda,red\n", "no column of numbers"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip data is damaged or cut short"),
        (SAVED["workbook"][:900], "cannot be read as an .xlsx workbook"),
        (SAVED["Parquet"][:-20], "Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls workbook"),
        (SAVED["JSON"][:-9], "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (",".join(["1"] * 2001), "2,001 columns"),
        ("x" * 2_000_000, "line of more than"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FILE_BYTES", limits.MEGABYTE)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read(gzip.compress(CLEAN.encode() * 20_000))


def test_a_stray_cell_far_from_a_sheets_data_is_refused_before_the_sheet_is_loaded():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["CV900000"] = 1
    book.save(content := io.BytesIO())
    with pytest.raises(InputError, match="column CV and row 900,000"):
        read(content.getvalue())


def test_damaged_files_give_valid_records_or_a_message():
    chance = random.Random(0)
    files = [*SAVED.values(), loggers.TOA5, loggers.HOBO, loggers.catman()]
    pieces = [b"", b'"', b",", b";", b"\n", b"\0", b"9" * 30, b"e999", b"-", b"\xff", b"{", b" ", b":", b"/", b"\t"]
    for _ in range(int(os.environ.get("SHM_FUZZ_ROUNDS", 150))):
        content = chance.choice(files)
        content = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 1, 5, 40])] = chance.choice(pieces)
        try:
            batches = list(read_records(bytes(content), options=Options()).batches())
        except InputError:
            continue
        assert all((np.nanmax(np.abs(batch.values), axis=1) <= LARGEST_VALUE).all() for batch in batches)


@pytest.mark.skipif("SHM_REAL_DATA" not in os.environ, reason="SHM_REAL_DATA does not name a folder of real data")
@pytest.mark.parametrize(
    ("name", "features", "time", "value"),
    [
        ("campbell_toa5.dat", 9, "2023-08-01T15:00:00.200000", 1.016),
        ("catman_bridge.txt", 13, "2025-05-06T11:30:30", 0.3768),
        ("hobo.csv", 4, "2024-07-20T21:00:00", 11.589),
        ("bridge_temperature.csv", 1, "2022-04-11T08:36:25.984000", 1.60000002384186),
        ("pump_semicolon.csv", 10, "2020-03-09T10:14:33", 0.0265878),
    ],
)
def test_real_loggers(name, features, time, value):
    file = read(Path(os.environ["SHM_REAL_DATA"], "loggers", name).read_bytes())
    assert (len(file.features), len(file.times), file.times[0], file.values[0][0]) == (features, 200, time, value)


@pytest.mark.parametrize("separator", ",;|\t")
@pytest.mark.parametrize("label", ["plain", "a{}b", 'a "b"', '"', '12 inch"'])
def test_quoted_labels_are_read_as_the_csv_module_wrote_them(separator, label):
    labels, text = ["cold", label.format(separator.replace("\t", " "))], io.StringIO()
    rows = [["time", "force", "label"], *([time, 1.5, name] for time, name in zip(TIMES, labels, strict=True))]
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    file = read(text.getvalue())
    assert (file.times, file.values, file.labels) == (TIMES, [[1.5], [1.5]], labels)

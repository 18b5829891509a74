"""Telling a file's format from its content, since names such as .dat and .txt say nothing."""

import re
from pathlib import Path

from labeling.reading import catman
from labeling.reading.delimited import open_delimited
from labeling.reading.grid import Grid
from labeling.reading.json_files import open_json
from labeling.reading.json_records import is_json
from labeling.reading.options import Options
from labeling.reading.parquet import open_parquet
from labeling.reading.source import Source
from labeling.reading.workbook import open_workbook
from models_engine.errors import InputError


def open_grid(content: Path | bytes, options: Options) -> Grid:
    if isinstance(content, Path) and content.exists() and not content.is_file():
        content = content.read_bytes()  # A pipe can be read only once.
    source = Source(content, options.encoding)
    if source.magic.startswith(b"PK\x03\x04"):
        return open_workbook(source, options.sheet)
    if source.magic.startswith(b"PAR1"):
        return open_parquet(source)
    if source.magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old .xls workbook, or one with a password; save it as .xlsx or CSV.")
    if re.match(rb'"TOB\d"', source.magic):
        raise InputError("This is a binary Campbell table; convert it to TOA5.")
    with source.text() as (_, text):
        start = text.read(100_000).removeprefix("\ufeff")
    if is_json(start):
        return open_json(source, start)
    if start.startswith(catman.SIGNATURE):
        return catman.open_catman(source, options.date_order)
    return open_delimited(source)

"""Files of JSON objects: one on each line, or all in one list. Values may stand beside the time or under `values`."""

from collections.abc import Callable, Iterator
from typing import Any

from labeling.reading import limits
from labeling.reading.grid import Chunk, Grid, check_width, chunk_rows, distinct, make_chunk, text_columns
from labeling.reading.json_records import is_json_lines, json_lines, parse_json
from labeling.reading.names import name_key
from labeling.reading.numbers import as_cell
from labeling.reading.source import Source
from models_engine.errors import InputError

_Part = tuple[list[tuple[int, Any]], dict[int, str], float]
_PART_ROWS = 10_000


def open_json(source: Source, start: str) -> Grid:
    if is_json_lines(start):
        return _grid("JSON Lines", lambda: _line_parts(source))
    with source.text() as (_, text):
        content = text.read(limits.JSON_LIST_BYTES + 1)
    if len(content) > limits.JSON_LIST_BYTES:
        raise InputError(f"A JSON list may have at most {limits.JSON_LIST_BYTES >> 20} MB; use JSON Lines or CSV.")
    records = list(enumerate(_records(parse_json(content)), 1))
    starts = range(0, len(records), _PART_ROWS)
    return _grid(
        "JSON", lambda: ((records[at : at + _PART_ROWS], {}, min(1, (at + _PART_ROWS) / len(records))) for at in starts)
    )


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    # An API's reply, such as this app's own, wraps its list in an object.
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    return lists[0] if len(lists) == 1 else [document]


def _line_parts(source: Source) -> Iterator[_Part]:
    for first, lines, progress in source.blocks():
        errors: dict[int, str] = {}
        yield list(json_lines(lines, first, errors)), errors, progress


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    for key, values in record.items():
        if isinstance(values, dict) and key.strip().lower() == "values":
            return {name: value for name, value in record.items() if name != key} | values
    return record


def _text(value: object) -> str:
    if isinstance(value, float):
        return as_cell(value)
    if isinstance(value, list | dict):
        return "(nested)"
    return "" if value is None else str(value).encode(errors="replace").decode()


def _grid(format: str, parts: Callable[[], Iterator[_Part]]) -> Grid:
    # A sensor may first appear in the last record, so the names take a pass of their own.
    position: dict[str, int] = {}
    by_key: dict[str, int] = {}
    names: list[str] = []
    for records, _, _ in parts():
        for flat in (_flat(record) for _, record in records if isinstance(record, dict)):
            for name in [] if flat.keys() <= position.keys() else [name for name in flat if name not in position]:
                # Another spelling is the same column, unless one record has both.
                column = by_key.setdefault(name_key(name), len(names))
                if column == len(names) or any(position.get(other) == column for other in flat):
                    column = len(names)
                    names.append(_text(name).strip())
                position[name] = column
                check_width(len(position))
    if not names:
        raise InputError('The JSON holds no records, which are objects such as {"time": ..., "values": {...}}.')

    def chunks() -> Iterator[Chunk]:
        for records, errors, progress in parts():
            rows: dict[int, list[str]] = {}
            for row, record in records:
                if not isinstance(record, dict):
                    errors[row] = "A record must be a JSON object."
                    continue
                if len(rows) == chunk_rows(len(names)):
                    yield make_chunk(rows, text_columns(list(rows.values()), len(names)), {}, progress)
                    rows = {}
                rows[row] = cells = [""] * len(names)
                for name, value in _flat(record).items():
                    cells[position[name]] = _text(value)
            yield make_chunk(rows, text_columns(list(rows.values()), len(names)), errors, progress)

    return Grid(format, distinct(names), [""] * len(names), chunks)

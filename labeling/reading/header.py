"""Finding the column names, the units and the first row of data among titles and export details."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from labeling.reading.dates import is_date, is_time_of_day
from labeling.reading.grid import check_width, distinct
from labeling.reading.names import name_key
from labeling.reading.numbers import is_missing, is_number
from labeling.spreadsheets import from_text

SAMPLE_ROWS = 200

_TIME_NAME = re.compile(
    r"(?:date ?(?:[/&-]|and)? ?)?time(?: ?stamp)?|date|tmstamp|datum(?:[ /]+(?:uhr)?zeit)?|(?:uhr)?zeit(?:stempel)?"
    r"|epoch|unix(?: ?time(?:stamp)?)?|elapsed(?: time)?"
)
_AFTER_TIME_NAME = re.compile(r"\s*[(\[,].*| (?:utc|gmt|local|s|sec|ms|us|ns|min|h)(?![a-z]).*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/°%²³‰].*|-|[kmµμunMGhc]?(?:m|s|g|N|Nm|Pa|V|A|W|Hz|bar|rad|ε|e|strain)|[CFK]|deg ?[CF]?|min|h"
    r"|rpm|psi|dB|TS|RN|arb|units?"
)
_HOBO_NAME = re.compile(
    r"(?P<name>[^,(]+?)(?:, (?P<unit>.*?))? \(LGR S/N: \d+(?:, SEN S/N: \d+)?(?:, LBL: (?P<label>.*))?\)"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    units: list[str]
    start: int
    """How many of the sample's rows stand above the data."""
    needed: int
    """A row with fewer cells than this has lost a value."""
    maker: str = ""
    dead_value: float | None = None


def is_time_name(name: str) -> bool:
    return _TIME_NAME.fullmatch(_AFTER_TIME_NAME.sub("", name_key(name))) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or is_time_of_day(cell)


def find_header(sample: Sequence[tuple[int, Sequence[str]]]) -> Header:
    """`sample` is the file's first rows that are not blank, with their numbers."""
    check_width(max(len(row) for _, row in sample))
    rows = [[cell.strip() for cell in row] for _, row in sample]
    if rows[0][0].upper() == "TOA5" and len(rows) > 1:
        # The lines of units and of processing may be blank, and so not in the sample.
        top = {number - sample[0][0]: row for (number, _), row in zip(sample[:4], rows, strict=False)}
        start = sum(line < 4 and not any(map(is_date, row)) for line, row in top.items())
        return _header(rows[1], top.get(2, []), start, _filled_width(rows[1]), "Campbell TOA5")
    valued = _value_columns(rows)
    first = next((index for index, row in enumerate(rows) if _is_clean_data(row, valued)), len(rows))
    candidates = [index for index in range(first) if _could_be_names(rows[index], valued)]
    if not valued:
        # Without a number or a time, nothing tells names from data but their place.
        widest = max(map(_filled_width, rows))
        candidates = [next(index for index, row in enumerate(rows) if _filled_width(row) == widest)]
    needed = max(valued, default=0) + 1
    if not candidates:
        start = next(index for index, row in enumerate(rows) if any(map(is_value, row)))
        return _header([""] * max(map(_filled_width, rows[start:])), [], start, needed)
    # Among equals, titles stand above a blank row and units below the names.
    at = max(candidates, key=lambda index: (*_merit(rows[index]), sample[index][0] - index, -index))
    names, start = rows[at], at + 1
    while start < first and valued and _describes_columns(rows, start, valued):
        start += 1
    units = rows[at + 1] if start > at + 1 else []
    if any(map(_HOBO_NAME.fullmatch, names)):
        names, units = map(list, zip(*map(_hobo_name, names), strict=True))
        return _header(names, units, start, needed, "HOBO", dead_value=-888.88)
    return _header(names, units, start, needed)


def _header(
    names: list[str], units: list[str], start: int, needed: int, maker: str = "", dead_value: float | None = None
) -> Header:
    names = [
        from_text(" ".join(unicodedata.normalize("NFC", name).split()))
        for name in names[: _filled_width(names)] or names
    ]
    names[0] = names[0].removeprefix("# ")
    units = [unit[1:-1] if unit[:1] + unit[-1:] in ("()", "[]") else unit for unit in units] + [""] * len(names)
    return Header(distinct(names), units[: len(names)], start, min(needed, len(names)), maker, dead_value)


def _hobo_name(name: str) -> tuple[str, str]:
    """Without the serial numbers, a replacement logger's files still fit the stream."""
    match = _HOBO_NAME.fullmatch(name)
    return (f"{match['name']} {match['label'] or ''}", match["unit"] or "") if match else (name, "")


def _filled_width(row: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _value_columns(rows: list[list[str]]) -> list[int]:
    """The columns that hold numbers or times in the lower rows."""
    body = [row for row in rows if any(map(is_value, row))]
    body = body[len(body) // 2 :][-20:]
    width = max(map(len, body), default=0)
    columns = [[row[index] for row in body if index < len(row) and row[index]] for index in range(width)]
    # A cell too many in one row does not make a column.
    common = sorted(map(len, body))[len(body) // 2] if body else 0
    return [
        index for index, cells in enumerate(columns[:common]) if cells and 2 * sum(map(is_value, cells)) >= len(cells)
    ]


def _is_clean_data(row: list[str], valued: list[int]) -> bool:
    cells = [row[index] for index in valued if index < len(row) and not is_missing(row[index])]
    return 2 * len(cells) > len(valued) and all(map(is_value, cells)) and not _has_known_name(row)


def _has_known_name(row: list[str]) -> bool:
    """Sensors are sometimes named by numbers, such as their depths. Then only such a name marks the header."""
    return any(is_time_name(cell) or name_key(cell) == "label" for cell in row)


def _could_be_names(row: list[str], valued: list[int]) -> bool:
    cells = [row[index] for index in valued if index < len(row) and row[index]]
    if 2 * len(cells) < len(valued) or any(is_date(cell) or is_time_of_day(cell) for cell in row):
        return False
    return _has_known_name(row) or 2 * sum(map(is_value, cells)) < len(cells)


def _describes_columns(rows: list[list[str]], index: int, valued: list[int]) -> bool:
    """True for a row of units; false for a row of data whose numbers are faulty."""
    for column, cell in enumerate(rows[index]):
        if is_number(cell) or is_date(cell) or (column in valued and any(map(is_number, cell.split()))):
            return False
        below = (row[column] for row in rows[index + 1 :] if column < len(row))
        if column not in valued and not is_missing(cell) and cell in below:
            return False
    return True


def _merit(row: list[str]) -> tuple[bool, bool, int]:
    cells = [cell for cell in row if cell]
    units = 2 * sum(1 < len(cell) < 12 and bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)
    words = {cell for cell in cells if not is_value(cell)}
    return _has_known_name(cells) and len(cells) > 1, not units, len(words)

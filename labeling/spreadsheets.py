"""CSV for spreadsheets to open, in which users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SPECIAL = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def write_csv(columns: Mapping[str, Sequence[Any] | np.ndarray[Any, Any]]) -> bytes:
    """UTF-8 CSV with a header. Floats read back exactly; NaN and None become empty cells."""
    lists = [cells.tolist() if isinstance(cells, np.ndarray) else cells for cells in columns.values()]
    return "".join(",".join(map(csv_cell, row)) + "\n" for row in (columns, *zip(*lists, strict=True))).encode()


def csv_cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    text = as_text(value)
    # Where the list separator is a semicolon, an unquoted one would start a cell, and that could be a formula.
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text

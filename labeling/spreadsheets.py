"""CSV for spreadsheets to open, in which users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import polars as pl

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def write_csv(columns: Mapping[str, Sequence[Any] | np.ndarray[Any, Any]]) -> bytes:
    """UTF-8 CSV with a header. Floats read back exactly; NaN and None become empty cells."""
    import polars as pl

    return frame_csv(pl.DataFrame([pl.Series(name, cells, strict=False) for name, cells in columns.items()]))


def frame_csv(frame: "pl.DataFrame", header: bool = True) -> bytes:
    import polars as pl

    columns = []
    for column in frame:
        if column.dtype == pl.String:
            risky = column.filter(column.str.contains(f"^{_FORMULA.pattern}")).unique()
            column = column.replace({"": None} | {text: as_text(text) for text in risky})
        elif column.dtype.is_float():
            column = column.fill_nan(None)
        columns.append(column.alias(as_text(column.name)))
    return pl.DataFrame(columns).write_csv(include_header=header).encode()

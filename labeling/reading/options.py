"""What a user can tell the reader where a file does not speak for itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from models_engine.errors import InputError

DATE_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
DECIMAL_MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Options:
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """What a column is: `time`, `label`, or the name of a feature."""
    ignore: Sequence[str] = ()
    """Columns to leave out."""
    ignore_labels: bool = False


def column_pairs(pairs: Sequence[str]) -> dict[str, str]:
    """From texts such as `Temp 5=deck temperature`."""
    for pair in pairs:
        if "=" not in pair.strip("= "):
            raise InputError(f"Write the column option as COLUMN=FEATURE, not {pair!r}.")
    return {column: target.strip() for column, _, target in (pair.rpartition("=") for pair in pairs)}

"""What a user can tell the reader where a file does not speak for itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Options:
    date_order: str | None = None
    """day-first, month-first or year-first."""
    decimal: str | None = None
    """point or comma."""
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """What a column is: `time`, `label`, or the name of a feature."""
    ignore: Sequence[str] = ()
    """Columns to leave out."""
    ignore_labels: bool = False

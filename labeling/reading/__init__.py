"""The one reader of files and pushed bodies. It needs no Django.

    formats -> a Grid of text cells -> records (batches for a stream) or table (columns by name)

polars is loaded only when a file is first read.
"""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labeling.reading.options import Options

if TYPE_CHECKING:
    from labeling.reading.records import Records
    from labeling.reading.table import Table

__all__ = ["Options", "Records", "Table", "read_records", "read_table"]


def __getattr__(name: str) -> Any:
    if name in ("Records", "Table"):
        return getattr(import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(name)


def read_table(source: Path | bytes, name: str = "") -> "Table":
    """A small table of any supported format. Any fault in it is an InputError that starts with `name`."""
    from labeling.reading.table import Table

    return Table(source, name or (source.name if isinstance(source, Path) else "The file"))


def read_records(
    source: Path | bytes, features: Sequence[str] | None = None, zone: tzinfo = UTC, options: Options | None = None
) -> "Records":
    """A file of records. With a stream's `features`, values come in their order; without, the file names them."""
    from labeling.reading.records import Records

    return Records(source, features, zone, options or Options())

"""What every file format is turned into: named columns of text cells, read a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import polars as pl

from labeling.reading import limits
from models_engine.arrays import Ints
from models_engine.errors import InputError

CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class Chunk:
    rows: Ints
    """Each row's number as an editor or a spreadsheet shows it."""
    columns: list[pl.Series]
    """Stripped text, never null."""
    errors: dict[int, str]
    """By number, the rows that could not be split into these columns."""
    progress: float
    """The share of the file that has been read with this chunk."""

    def parts(self, size: int) -> Iterator["Chunk"]:
        for start in range(0, len(self.rows) or 1, size):
            columns = [column.slice(start, size) for column in self.columns]
            yield Chunk(self.rows[start : start + size], columns, {} if start else self.errors, self.progress)


@dataclass(frozen=True)
class Grid:
    format: str
    names: list[str]
    units: list[str]
    chunks: Callable[[], Iterator[Chunk]]
    """Starts from the top on each call."""
    typed: bool = False
    """The format tells numbers from text, so no cell has a decimal comma or a guard against formulas."""
    semicolons: bool = False
    dead_value: float | None = None
    """What the instrument writes for a channel that gives no reading."""
    notes: list[str] = field(default_factory=list)


def check_width(width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(f"The file has {width:,} columns; the limit is {limits.COLUMNS:,}.")


def chunk_rows(width: int) -> int:
    return min(30_000, CHUNK_CELLS // width)


def text_columns(rows: Sequence[Sequence[str]], width: int) -> list[pl.Series]:
    columns = list(zip_longest(*rows, fillvalue=""))[:width]
    columns += [("",) * len(rows)] * (width - len(columns))
    return [pl.Series(cells, dtype=pl.String) for cells in columns]


def make_chunk(rows: Iterable[int], columns: Iterable[pl.Series], errors: dict[int, str], progress: float) -> Chunk:
    """Strip the cells and drop the blank rows."""
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    frame = frame.select(pl.all().str.strip_chars().fill_null(""))
    filled = frame.select(pl.any_horizontal(pl.all() != "")).to_series()
    return Chunk(np.fromiter(rows, np.int64)[filled.to_numpy()], frame.filter(filled).get_columns(), errors, progress)


def distinct(names: Sequence[str]) -> list[str]:
    """Give every column a name of its own."""
    seen: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in seen:
            name = f"{name} (column {number})"
        seen[name] = None
    return list(seen)

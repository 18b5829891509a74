"""Whole columns of cells as numbers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from labeling.reading.grid import Chunk, Grid
from labeling.reading.numbers import Notation, is_missing, is_number, proven_notation
from labeling.reading.options import DECIMAL_MARKS
from models_engine.arrays import Floats
from models_engine.errors import InputError

_SAMPLE_CELLS = 200


def sample(column: pl.Series) -> list[str]:
    """Filled cells from all along the column."""
    filled = list(filter(None, column.to_list()))
    return filled[:: 1 + len(filled) // _SAMPLE_CELLS]


def holds_numbers(cells: list[str]) -> bool:
    """A column of numbers may have a few words in it, and one of NAN alone is a sensor that is down."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) >= len(present)


def notations(grid: Grid, chunk: Chunk, decimal: str | None) -> list[Notation]:
    """For each column, the decimal mark that its own cells prove, or else the one that all other columns agree on."""
    if grid.typed:
        return [Notation()] * len(grid.names)
    if decimal:
        return [Notation(DECIMAL_MARKS[decimal], grouping=True)] * len(grid.names)
    samples = [sample(column) for column in chunk.columns]
    proven = [proven_notation(cells) for cells in samples]
    if marks := {notation.mark for notation in proven if notation}:
        usual = marks.pop() if len(marks) == 1 else None
    else:
        commas = any("," in cell and is_number(cell) for cells in samples for cell in cells)
        usual = "," if commas and grid.semicolons else "."
    return [notation or Notation(usual) for notation in proven]


def totals(chunk: Chunk) -> dict[int, str]:
    """Without a time to give it away, a row of totals would pass for data."""
    found = chunk.columns[0].str.contains(r"(?i)^(?:grand )?(?:totals?|sum|summe|gesamt|average):?$").to_numpy()
    return dict.fromkeys(chunk.rows[found].tolist(), "This is a row of totals, not of data.")


def to_numbers(column: pl.Series, notation: Notation, dead_value: float | None) -> tuple[Floats, dict[int, str]]:
    """The values, and by position the fault of each cell that is not a number."""
    # polars parses the cells with the expected mark; all others fail here, and are read one by one.
    marks = {".": "?", ",": "." if notation.mark else "?"}
    plain = column if notation.mark == "." else column.str.replace_many(marks)
    parsed = plain.cast(pl.Float64, strict=False)
    values, faults = parsed.to_numpy(writable=True), {}
    known: dict[str, float | str] = {}
    for index, cell in _unparsed(column, parsed):
        if cell not in known:
            try:
                known[cell] = notation.read(cell)
            except InputError as error:
                known[cell] = str(error)
        if isinstance(reading := known[cell], str):
            faults[index] = reading
        else:
            values[index] = reading
    if dead_value is not None:
        values[values == dead_value] = np.nan
    return values, faults


def _unparsed(column: pl.Series, parsed: pl.Series) -> Iterator[tuple[int, str]]:
    if parsed.has_nulls():
        places = (parsed.is_null() & (column != "")).arg_true()
        yield from zip(places.to_list(), column.gather(places).to_list(), strict=True)

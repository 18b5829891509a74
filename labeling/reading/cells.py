"""Whole columns of cells as numbers."""

import numpy as np
import polars as pl

from labeling.reading.grid import Chunk, Grid
from labeling.reading.numbers import Notation, is_missing, is_number, proven_mark
from labeling.reading.options import DECIMAL_MARKS
from models_engine.arrays import Floats
from models_engine.errors import InputError

_SAMPLE_CELLS = 200


def sample(column: pl.Series) -> list[str]:
    """Filled cells from all along the column."""
    filled = column.filter(column != "")
    return filled.gather_every(1 + len(filled) // _SAMPLE_CELLS).to_list()


def holds_numbers(cells: list[str]) -> bool:
    """A column of numbers may have a few words in it, and one of NAN alone is a sensor that is down."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) >= len(present)


def notations(grid: Grid, chunk: Chunk, decimal: str | None) -> list[Notation]:
    """For each column, the decimal mark that its own cells prove, or else the one that the other columns prove."""
    if grid.typed:
        return [Notation(".", decimal == "point")] * len(grid.names)
    if decimal:
        return [Notation(DECIMAL_MARKS[decimal], chosen=True)] * len(grid.names)
    samples = [sample(column) for column in chunk.columns]
    marks = [proven_mark(cells) for cells in samples]
    if any(marks):
        usual = max(".,", key=marks.count)
    else:
        commas = grid.semicolons and any("," in cell and is_number(cell) for cells in samples for cell in cells)
        usual = "," if commas else "."
    return [Notation(mark or usual) for mark in marks]


def to_numbers(column: pl.Series, notation: Notation, dead_value: float | None) -> tuple[Floats, dict[int, str]]:
    """The values, and by position the fault of each cell that is not a number."""
    plain = column.str.replace_many([".", ","], ["?", "."]) if notation.mark == "," else column
    parsed = plain.cast(pl.Float64, strict=False)
    values, faults = parsed.to_numpy(writable=True), {}
    unusual = (parsed.is_null() & (column != "")).arg_true()
    known: dict[str, float | str] = {}
    for index, cell in zip(unusual.to_list(), column.gather(unusual).to_list(), strict=True):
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

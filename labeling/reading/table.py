"""A small table of any supported format, held in memory."""

from pathlib import Path

import numpy as np
import polars as pl

from labeling.reading.batch import clean_label, quoted
from labeling.reading.cells import holds_numbers, notations, sample, to_numbers, totals
from labeling.reading.formats import open_grid
from labeling.reading.grid import Chunk, Grid
from labeling.reading.names import Names, listed
from labeling.reading.numbers import CHOOSE_MARK
from labeling.reading.options import Options
from labeling.spreadsheets import from_text
from models_engine.arrays import LARGEST_VALUE, Floats
from models_engine.errors import InputError


class Table:
    """Columns by name. In a file without a header they are `column 1`, `column 2` and so on."""

    def __init__(self, source: Path | bytes, name: str) -> None:
        grid, cells = _whole(source, name)
        self.names = grid.names
        self.units = grid.units
        self.rows = cells.rows
        """Each row's number in the file, for messages."""
        self._name = name
        self._columns = cells.columns
        self._notations = notations(grid, cells, None)
        self._dead_value = grid.dead_value
        self._positions = Names(grid.names)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return self._positions.find(name) is not None

    def is_numeric(self, name: str) -> bool:
        cells = sample(self._columns[self._position(name)])
        return bool(cells) and holds_numbers(cells)

    def numbers(self, name: str, first: int | None = None) -> Floats:
        """NaN is missing; every other value is finite. With `first`, the rows after so many are not looked at."""
        position = self._position(name)
        column = self._columns[position][:first]
        values, faults = to_numbers(column, self._notations[position], self._dead_value)
        for index in np.flatnonzero(np.abs(values) > LARGEST_VALUE)[:1].tolist():
            faults[index] = f"{quoted(column[index])} is not a finite number within ±{LARGEST_VALUE:g}."
        if faults:
            index = min(faults)
            fault = faults[index].replace(CHOOSE_MARK, "write it without grouping")
            raise InputError(f"{self._name}, row {self.rows[index]}, column {self.names[position]!r}: {fault}")
        return values

    def texts(self, name: str) -> list[str]:
        return [clean_label(from_text(cell)) for cell in self._columns[self._position(name)]]

    def _position(self, name: str) -> int:
        position = self._positions.find(name)
        if position is None:
            raise InputError(f"{self._name} has no column {quoted(name)}, only {listed(self.names, 30)}.")
        return position


def _whole(source: Path | bytes, name: str) -> tuple[Grid, Chunk]:
    try:
        grid = open_grid(source, Options())
        chunks = list(grid.chunks())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for chunk in chunks:
        if errors := chunk.errors | totals(chunk):
            raise InputError(f"{name}, row {min(errors)}: {errors[min(errors)]}")
    if not any(len(chunk.rows) for chunk in chunks):
        raise InputError(f"{name} has no rows below its header.")
    columns = [pl.concat(parts) for parts in zip(*(chunk.columns for chunk in chunks), strict=True)]
    return grid, Chunk(np.concatenate([chunk.rows for chunk in chunks]), columns, {}, 1)

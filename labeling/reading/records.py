"""A file of records: how it is laid out, and its rows as batches."""

from collections import Counter
from collections.abc import Generator, Sequence
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np

from labeling.reading.batch import Batch, quoted, valid_batch
from labeling.reading.cells import notations, to_numbers, totals
from labeling.reading.clock import SECOND, Clock
from labeling.reading.columns import Role, assign_roles
from labeling.reading.formats import open_grid
from labeling.reading.grid import Chunk, Grid, chunk_rows
from labeling.reading.names import listed
from labeling.reading.options import Options
from labeling.reading.timing import find_timing
from labeling.spreadsheets import from_text
from models_engine.errors import InputError


class Records:
    def __init__(self, source: Path | bytes, features: Sequence[str] | None, zone: tzinfo, options: Options) -> None:
        self.grid = open_grid(source, options)
        self.first = _first_rows(self.grid)
        self.columns = assign_roles(self.grid, self.first, features, options)
        self.features = list(features or (column.feature for column in self.columns if column.feature))
        self._notations = notations(self.grid, self.first, options.decimal)
        timed = [position for position, column in enumerate(self.columns) if column.role == "time"]
        self.timing = find_timing(self.grid, self.first, timed, options.date_order, self._notations)
        self.zone = self.timing.zone or zone
        self.progress = 0.0
        """The share of the file that `batches` has handed out."""
        self._skipped_times = 0

    def names(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    @cached_property
    def absent(self) -> list[str]:
        """The stream's features for which the file has no column."""
        present = {column.feature for column in self.columns}
        return [feature for feature in self.features if feature not in present]

    @property
    def problem(self) -> str | None:
        """What the user must settle before the rows can be read."""
        if orders := self.timing.open_orders:
            example = self.first.columns[self.timing.columns[0]][0]
            return f"The dates, such as {quoted(example)}, could be {' or '.join(orders)}; set the date-order option."
        uses = Counter(column.feature or "label" for column in self.columns if column.role in ("feature", "label"))
        if twice := [name for name, count in uses.items() if count > 1]:
            return f"More than one column would be {listed(twice)}; leave one out."
        if (unknown := self.names("unknown")) and self.absent:
            # Probably one sensor under two names. Stored now, the rows could not be completed later.
            return (
                f"The stream has no feature {listed(unknown)}, and the file has no column {listed(self.absent)}; "
                "map the file's columns to features or ignore them."
            )
        if not self.names("feature"):
            wanted = f"named {listed(self.features)}" if self.features else "of numbers"
            return f"The file has no column {wanted}; its columns are {listed(self.grid.names)}."
        return None

    @property
    def notes(self) -> list[str]:
        """Everything about the reading that the user might not expect."""
        notes = self.grid.notes + [
            f"The column {c.name!r} {c.reason}, so it is left out." for c in self.columns if c.reason
        ]
        if all(name.startswith("column ") for name in self.grid.names):
            notes.append("The file has no header, so its columns are numbered.")
        if unknown := self.names("unknown"):
            notes.append(f"Left out, because the stream has no such feature: {listed(unknown, 100)}.")
        if self.absent:
            notes.append(f"Missing in every record, because the file has no such column: {listed(self.absent, 100)}.")
        if not self.timing.dated:
            notes.append(self.timing.description)
        if self._skipped_times:
            notes.append(
                f"{self._skipped_times:,} times fall in an hour that {self.zone} skips for daylight saving. If the "
                "logger keeps standard time all year, give the stream a fixed zone, such as Etc/GMT-1 for UTC+1."
            )
        return notes

    def batches(self) -> Generator[Batch, None, None]:
        """A file without dates is timed from the epoch: a second for each row, or as its own time column counts."""
        if self.problem:
            raise InputError(self.problem)
        clock, count = Clock(self.zone, self.timing.newest_first), 0
        for whole in self.grid.chunks():
            # The stream may be far wider than the file.
            for chunk in whole.parts(chunk_rows(len(self.features))):
                batch = self._batch(chunk, clock, count)
                count += len(chunk.rows)
                self.progress, self._skipped_times = chunk.progress, clock.skipped
                yield batch

    def _batch(self, chunk: Chunk, clock: Clock, earlier_rows: int) -> Batch:
        errors, count = dict(chunk.errors), len(chunk.rows)
        if self.timing.columns:
            times = self.timing.instants(chunk, clock, errors)
        else:
            times = (earlier_rows + np.arange(1, count + 1)) * SECOND
            if self.columns[0].role != "label":
                errors |= totals(chunk)
        values, labels = np.full((count, len(self.features)), np.nan), None
        positions = {feature: position for position, feature in enumerate(self.features)}
        for column, cells, notation in zip(self.columns, chunk.columns, self._notations, strict=True):
            if column.role == "feature":
                values[:, positions[column.feature]], faults = to_numbers(cells, notation, self.grid.dead_value)
                for index, fault in faults.items():
                    errors.setdefault(int(chunk.rows[index]), f"{quoted(column.name)}: {fault}")
            elif column.role == "label":
                escaped = [] if self.grid.typed else cells.filter(cells.str.starts_with("'")).unique().to_list()
                labels = cells.replace({cell: from_text(cell) for cell in escaped}).to_list()
        return valid_batch(self.features, chunk.rows, times, values, labels, errors)


def _first_rows(grid: Grid) -> Chunk:
    fault = ""
    for chunk in grid.chunks():
        if len(chunk.rows):
            return chunk
        if chunk.errors and not fault:
            fault = f"No row can be read. Row {min(chunk.errors)}: {chunk.errors[min(chunk.errors)]}"
    raise InputError(fault or f"The file has no rows of data below its header, {listed(grid.names, 4)}.")

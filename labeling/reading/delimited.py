"""Text with a row on each line: CSV, TSV, TOA5 and their relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from labeling.reading.grid import Chunk, Grid, chunk_rows, make_chunk, text_columns
from labeling.reading.header import SAMPLE_ROWS, Header, find_header, is_value
from labeling.reading.source import Source
from models_engine.arrays import Bools, Ints
from models_engine.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_EXCEL_HINT = re.compile(r'"?sep=([\t;|,])"?', re.IGNORECASE)
_Cells = tuple[Ints, Ints, Bools, list[pl.Series]]
"""Line numbers, cells per row, which rows have text beyond the last column, and the columns."""


def open_delimited(source: Source) -> Grid:
    lines = source.first_lines(2 * SAMPLE_ROWS)
    hint = _EXCEL_HINT.fullmatch(lines[0].rstrip("\n"))
    if hint:
        lines[0] = "\n"
    separator = hint[1] if hint else max(SEPARATORS, key=lambda separator: _fit(lines, separator))
    sample = list(islice(_split(lines, separator, 1, {}), SAMPLE_ROWS))
    if not sample:
        raise InputError("The file has no rows.")
    header = find_header(sample)
    # Blank and broken lines below the header belong to the data, so that the broken ones are reported.
    above, cells = sample[header.start - 1] if header.start else (sample[0][0] - 1, [])
    table = Lines(source, separator, header, above + sum(cell.count("\n") for cell in cells))
    return Grid(
        header.maker or f"Text separated by {SEPARATORS[separator]}",
        header.names,
        header.units,
        # The rows are gone through at least twice. A logger's push is short enough to keep.
        list(table.chunks()).__iter__ if source.is_short else table.chunks,
        semicolons=separator == ";",
        dead_value=header.dead_value,
    )


def _fit(lines: list[str], separator: str) -> tuple[float, bool, int]:
    """The right separator leaves the most digits in cells that are numbers or times."""
    rows = [cells for _, cells in _split(lines, separator, 1, {})]
    body = [[cell.strip() for cell in row[:50]] for row in rows[-20:]]
    digits = sum(sum(map(str.isdigit, cell)) for row in body for cell in row if is_value(cell))
    width = sorted(map(len, rows[-20:]))[len(body) // 2] if rows else 0
    # Only the line of names tells `1,5` as two numbers from `1,5` as one.
    words = [row for row in rows[:50] if not is_value(row[0].strip())]
    named = width > 1 and (not words or any(len(row) >= width for row in words))
    if separator == " ":
        # Spaces also stand inside times and labels, so they must be clearly better.
        return 0.8 * digits, False, 0
    return digits, named, width if not digits else 0


def _split(lines: list[str], separator: str, first: int, errors: dict[int, str]) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not blank, with their line numbers. A stray quote costs its own line and no other."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    done, remaining = 0, iter(lines)
    while done < len(lines):
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=True, strict=True)
        start = done
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield first + done, cells
                done = start + reader.line_num
        except csv.Error:
            line = lines[done]
            if len(line) > csv.field_size_limit():
                errors[first + done] = "The row has a cell that is far too long."
            elif line.count('"') % 2:
                errors[first + done] = "The row opens a quote and does not close it; it may have been cut short."
            else:
                yield first + done, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            done += 1
            remaining = map(lines.__getitem__, range(done, len(lines)))


def _quotes_are_idle(lines: pl.Series, separator: str) -> bool:
    """Whether any quotes enclose whole cells that need none, as around the times in a TOA5 file."""
    mark = f"\\x{ord(separator):02x}"
    cell = f'(?:"[^"\\n{mark}]*"|[^"\\n{mark}]*)'
    quoted = lines.filter(lines.str.contains('"', literal=True))
    return quoted.str.contains(f"^{cell}(?:{mark}{cell})*\\n?$").all()


@dataclass(frozen=True)
class Lines:
    """The rows below a header."""

    source: Source
    separator: str
    header: Header
    skipped_lines: int

    def chunks(self) -> Iterator[Chunk]:
        usual = 0
        for first, lines, progress in self.source.blocks(self.skipped_lines):
            errors: dict[int, str] = {}
            unended = 0 if lines[-1].endswith("\n") else first + len(lines) - 1
            for rows, counts, spilled, columns in self._cells(first, lines, errors):
                if len(rows) and not usual:
                    usual = min(int(np.sort(counts)[len(counts) // 2]), len(columns))
                short = counts < np.where(rows == unended, max(usual, self.header.needed), self.header.needed)
                for index in np.flatnonzero(short | spilled).tolist():
                    cause = "it may have been cut short" if short[index] else "check its separators and decimal commas"
                    errors[int(rows[index])] = f"The row has {counts[index]} cells for {len(columns)} columns; {cause}."
                whole = ~(short | spilled)
                kept = columns if whole.all() else [column.filter(whole) for column in columns]
                yield make_chunk(rows[whole], kept, errors, progress)
                errors = {}

    def _cells(self, first: int, lines: list[str], errors: dict[int, str]) -> Iterator[_Cells]:
        width = len(self.header.names)
        size = chunk_rows(width)
        text = pl.Series(lines, dtype=pl.String)
        if self.separator != " " and _quotes_are_idle(text, self.separator):
            # Then a row is its line, and polars splits lines several times as fast.
            text = text.str.replace_all('"', "", literal=True)
            blank = f" \t\n{self.separator}"
            filled = (text.str.strip_chars(blank) != "").arg_true()
            for start in range(0, len(filled), size):
                part = text.gather(filled[start : start + size])
                counts = part.str.count_matches(self.separator, literal=True).cast(pl.Int64) + 1
                *columns, rest = part.str.splitn(self.separator, width + 1).struct.unnest()
                spilled = rest.fill_null("").str.strip_chars(blank) != ""
                rows = filled[start : start + size].cast(pl.Int64) + first
                yield rows.to_numpy(), counts.to_numpy(), spilled.to_numpy(), columns
            return
        numbered = list(_split(lines, self.separator, first, errors))
        for start in range(0, len(numbered) or 1, size):
            some = numbered[start : start + size]
            yield (
                np.array([row for row, _ in some], np.int64),
                np.array([len(cells) for _, cells in some], np.int64),
                np.array([any(map(str.strip, cells[width:])) for _, cells in some], bool),
                text_columns([cells[:width] for _, cells in some], width),
            )

"""Excel workbooks. The first visible sheet that holds numbers is read."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import reduce
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from labeling.reading import limits
from labeling.reading.grid import Chunk, Grid, check_width, chunk_rows, make_chunk, text_columns
from labeling.reading.header import SAMPLE_ROWS, find_header
from labeling.reading.names import listed
from labeling.reading.numbers import as_cell, is_number
from labeling.reading.source import Source
from models_engine.errors import InputError

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*+>')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def open_workbook(source: Source, sheet_name: str | None) -> Grid:
    try:
        sheet, others = _sheet(source, sheet_name)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The file cannot be read as an .xlsx workbook: {error}.") from None
    sample = _sample(sheet)
    header = find_header(sample)
    width = len(header.names)
    above = sample[header.start - 1][0] if header.start else sample[0][0] - 1

    def chunks() -> Iterator[Chunk]:
        rows = islice(_rows(sheet), above, None)
        while part := list(islice(rows, chunk_rows(width))):
            errors = {
                row: "The row has a cell to the right of the last named column."
                for row, cells in part
                if any(map(is_number, cells[width:]))
            }
            kept = {row: cells for row, cells in part if row not in errors}
            yield make_chunk(
                kept, text_columns(list(kept.values()), width), errors, part[-1][0] / (sheet.total_height + 1)
            )

    note = f"Only the sheet {sheet.name!r} is read; the sheet option can choose {listed(others)}."
    notes = [note] if others else []
    return Grid("Excel workbook", header.names, header.units, chunks, dead_value=header.dead_value, notes=notes)


def _sheet(source: Source, wanted: str | None) -> tuple[CalamineSheet, list[str]]:
    with source.raw() as file:
        _check_size(zipfile.ZipFile(file))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    if wanted and wanted not in names:
        raise InputError(f"The workbook has no sheet {wanted!r}, only {listed(names)}.")
    for name in [wanted] if wanted else names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        check_width(sheet.width)
        if sheet.height and any(is_number(cell) for _, cells in _sample(sheet) for cell in cells):
            return sheet, [other for other in names if other != name]
    raise InputError(f"There are no rows of numbers in the {f'sheet {wanted!r}' if wanted else 'workbook'}.")


def _check_size(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far from the data could take gigabytes."""
    if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_WORKBOOK_BYTES:
        raise InputError(f"The workbook unpacks to over {limits.UNPACKED_WORKBOOK_BYTES >> 20} MB; save it as CSV.")
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        letters, height = {b"A"}, 0
        with archive.open(name) as sheet:
            while block := sheet.read(limits.MEGABYTE):
                if cells := _FILLED_CELL.findall(block):
                    letters.update(column for column, _ in cells)
                    height = max(height, int(cells[-1][1]))
        last = max(letters, key=lambda column: (len(column), column))
        if height * reduce(lambda width, letter: 26 * width + letter - 64, last, 0) > limits.WORKBOOK_CELLS:
            raise InputError(
                f"A sheet reaches to column {last.decode()} and row {height:,}, which is over "
                f"{limits.WORKBOOK_CELLS:,} cells; delete any stray cell, or save the data as CSV."
            )


def _sample(sheet: CalamineSheet) -> list[tuple[int, list[str]]]:
    return list(islice(((row, cells) for row, cells in _rows(sheet) if any(map(str.strip, cells))), SAMPLE_ROWS))


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row, cells in enumerate(rows, 1):
        yield row, [_text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return as_cell(cell)
    if isinstance(cell, timedelta):
        return as_cell(cell.total_seconds())
    return cell.value if isinstance(cell, CellError) else str(cell)

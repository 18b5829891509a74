"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from labeling.reading import limits
from labeling.reading.grid import Chunk, Grid, check_width, chunk_rows, distinct, make_chunk
from labeling.reading.source import Source
from models_engine.errors import InputError


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The Parquet file is damaged or cut short: {str(error).splitlines()[0]}.") from None


def open_parquet(source: Source) -> Grid:
    with _reading():
        scan = pl.scan_parquet(source.content, glob=False)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
    check_width(len(schema))
    if not schema:
        raise InputError("The Parquet file has no columns.")
    if height * len(schema) * 8 > limits.UNPACKED_FILE_BYTES:
        raise InputError(f"The file unpacks to more than {limits.UNPACKED_FILE_BYTES >> 20:,} MB.")

    def chunks() -> Iterator[Chunk]:
        step = chunk_rows(len(schema))
        for start in range(0, height, step):
            with _reading():
                columns = [_text(column) for column in scan.slice(start, step).collect()]
            end = min(start + step, height)
            yield make_chunk(range(start + 1, end + 1), columns, {}, end / height)

    return Grid("Parquet", distinct([name.strip() for name in schema]), [""] * len(schema), chunks, typed=True)


def _text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return pl.repeat("(not a number)", len(column), eager=True)
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.cast(pl.String)

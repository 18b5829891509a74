"""How a file would be read, for the user to check before anything is stored."""

from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from labeling.reading.batch import Rejection
from labeling.times import to_datetime

if TYPE_CHECKING:
    from labeling.reading import Records

SHOWN_ROWS = 5


@dataclass(frozen=True)
class PreviewColumn:
    name: str
    unit: str
    role: str
    feature: str
    reason: str
    cells: list[str]


@dataclass(frozen=True)
class PreviewRecord:
    row: int
    time: str
    values: list[float | None]
    label: str


@dataclass(frozen=True)
class Preview:
    format: str
    timing: str
    dated: bool
    date_orders: list[str]
    """Those between which the user must choose."""
    features: list[str]
    columns: list[PreviewColumn]
    notes: list[str]
    problem: str | None
    records: list[PreviewRecord]
    rejected: list[Rejection]


def preview(file: "Records") -> Preview:
    columns = [
        PreviewColumn(**vars(column), cells=[cell[:60] for cell in cells.head(3)])
        for column, cells in zip(file.columns, file.first.columns, strict=True)
    ]
    records, rejected = [], []
    if not file.problem:
        with closing(file.batches()) as batches:
            batch = next(batches)
        rejected = batch.rejected[:SHOWN_ROWS]
        for index, time in enumerate(batch.times[:SHOWN_ROWS].tolist()):
            precision = "microseconds" if time % 1000 else "milliseconds" if time % 10**6 else "seconds"
            moment = to_datetime(time, file.zone).isoformat(" ", precision)
            label = batch.labels[index] if batch.labels else ""
            records.append(PreviewRecord(int(batch.rows[index]), moment, batch.values[index].tolist(), label))
    timing = file.timing
    return Preview(
        file.grid.format,
        f"{timing.description} Times without an offset are in {file.zone}.".strip() if timing.dated else "",
        timing.dated,
        list(timing.open_orders),
        file.features,
        columns,
        file.notes,
        file.problem,
        records,
        rejected,
    )

"""Reading a file whole, into values that are easy to compare."""

from types import SimpleNamespace
from zoneinfo import ZoneInfo

from labeling.reading import Options, read_records
from labeling.reading.batch import join
from labeling.times import to_datetime


def plain(batch):
    """Times are ISO in UTC without the offset, and a missing value is None."""
    return SimpleNamespace(
        times=[to_datetime(time).replace(tzinfo=None).isoformat() for time in batch.times.tolist()],
        values=[[None if value != value else value for value in row] for row in batch.values.tolist()],
        labels=batch.labels,
        rejected={rejection.row: rejection.error for rejection in batch.rejected},
    )


def read(content, features=None, zone="UTC", **options):
    content = content.encode() if isinstance(content, str) else content
    file = read_records(content, features, ZoneInfo(zone), Options(**options))
    result = plain(join(list(file.batches())))
    result.features, result.notes, result.dated = file.features, " ".join(file.notes), file.timing.dated
    result.units = {column.feature: column.unit for column in file.columns if column.feature}
    return result

"""Finding room in time for a file without dates. Such files follow one another from the start of 1970."""

from typing import TYPE_CHECKING

from django.db.models import Max

from labeling import records
from labeling.locks import locked
from labeling.models import Stream
from labeling.models.imports import Import
from labeling.reading.clock import SECOND, SMALLEST_EPOCH

if TYPE_CHECKING:
    from labeling.reading import Records


def shift_for(entry: Import, file: "Records") -> int:
    """What to add to the file's own times. A file that repeats or continues an earlier one is laid over it."""
    spans = [(int(batch.times.min()), int(batch.times.max())) for batch in file.batches() if len(batch)]
    if not spans:
        return 0
    low, high = min(first for first, _ in spans), max(last for _, last in spans)
    if entry.first_time is None:
        others = entry.stream.imports.exclude(first_time=None)
        starts = others.order_by("first_time").values_list("first_time", flat=True).distinct()
        start = next(
            (start for start in starts if start is not None and _repeats(entry.stream, file, start - low)), None
        )
        with locked(entry.stream_id) as stream:
            standing = others.exclude(status=Import.Status.UNDONE)
            if start is None or standing.filter(first_time__gt=start, first_time__lte=start + high - low).exists():
                numbered = records.of(stream).filter(time__lt=SMALLEST_EPOCH * SECOND)
                ends = [standing.aggregate(end=Max("last_time"))["end"], numbered.aggregate(end=Max("time"))["end"]]
                start = max((end + SECOND for end in ends if end is not None), default=low)
            place = {"first_time": start, "last_time": start + high - low}
            Import.objects.filter(pk=entry.pk, first_time=None).update(**place)
            entry.refresh_from_db()
    return (entry.first_time or 0) - low


def _repeats(stream: Stream, file: "Records", shift: int) -> bool:
    """Whether the stream has records where the shifted file would lie, and the file has every one of them."""
    found = False
    for batch in filter(len, file.batches()):
        times = batch.times + shift
        stored = records.read(stream, records.of(stream).filter(time__range=(times.min(), times.max())))
        own = set(zip(times.tolist(), records.pack(batch.values), strict=True))
        if not own.issuperset(zip(stored.times.tolist(), records.pack(stored.values), strict=True)):
            return False
        found = found or len(stored) > 0
    return found

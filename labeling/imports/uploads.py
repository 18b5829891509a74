"""Files on their way to an import. They arrive in parts, and wait in the database for a worker on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db.models import QuerySet, Sum
from django.utils import timezone

from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import User
from labeling.models.imports import FilePart, Import, Upload
from labeling.reading.limits import MEGABYTE, UPLOAD_BYTES
from models_engine.errors import InputError

PART_BYTES = 8 * MEGABYTE
KEPT_FOR = timedelta(days=1)


def begin(user: User, name: str, size: int) -> Upload:
    if size > UPLOAD_BYTES:
        raise InputError(f"The file is over the limit of {UPLOAD_BYTES >> 20:,} MB; gzip it, or use shm import.")
    with writing():
        waiting = Upload.objects.exclude(imports__status=Import.Status.IMPORTING)
        discard(waiting.filter(started_at__lt=timezone.now() - KEPT_FOR))
        # Previews that led to no import must not fill the database.
        while (own := waiting.filter(user=user)).aggregate(size=Sum("size", default=0))["size"] + size > UPLOAD_BYTES:
            discard(own.filter(pk=own.earliest("pk").pk))
        return Upload.objects.create(user=user, name=name, size=size)


def put(upload: Upload, number: int, data: bytes) -> None:
    """Parts count from 0, and sending one again replaces it."""
    expected = max(0, min(PART_BYTES, upload.size - number * PART_BYTES))
    if len(data) != expected or not data:
        raise InputError(f"Part {number} of this upload should have {expected:,} bytes, not {len(data):,}.")
    with writing():
        if Upload.objects.select_for_update().get(pk=upload.pk).imports.exists():
            raise ConflictError("This upload is being imported.")
        upload.parts.filter(number=number).delete()
        FilePart.objects.create(upload=upload, number=number, data=data)


def keep(user: User, name: str, content: bytes) -> Upload:
    upload = begin(user, name, len(content))
    for start in range(0, len(content), PART_BYTES):
        put(upload, start // PART_BYTES, content[start : start + PART_BYTES])
    return upload


@contextmanager
def as_file(upload: Upload) -> Iterator[Path]:
    with TemporaryDirectory(prefix="shm-") as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as file:
            for number in range(-(-upload.size // PART_BYTES)):
                if (part := upload.parts.filter(number=number).first()) is None:
                    raise InputError(f"Part {number} of the upload has not arrived.")
                file.write(part.data)
        yield path


def discard(uploads: QuerySet[Upload]) -> None:
    Upload.objects.filter(pk__in=list(uploads.values_list("pk", flat=True))).delete()

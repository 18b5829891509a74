"""The backup file: gzip over a signature and MessagePack frames, each after its length. A header comes first."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec

from models_engine.errors import InputError

SIGNATURE, VERSION = b"SHM Labeler backup\n", 1


class Header(msgspec.Struct):
    migrations: list[tuple[str, str]]
    """The schema that the rows have, so that a later program can load them and then migrate."""
    columns: dict[str, list[str]]
    last_ids: dict[str, int]
    """For each table, the last id ever handed out, also to a row since deleted."""


class Part(msgspec.Struct):
    table: str
    rows: list[tuple[Any, ...]]


def write(file: IO[bytes], header: Header, parts: Iterable[Part]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:

        def frame(content: Header | Part | None) -> None:
            data = msgspec.msgpack.encode(content)
            packed.write(len(data).to_bytes(4) + data)

        packed.write(SIGNATURE + VERSION.to_bytes(4))
        frame(header)
        for part in parts:
            frame(part)
        frame(None)  # Without it, a backup that failed halfway would pass for a whole one.


def read(file: IO[bytes]) -> tuple[Header, Iterator[Part]]:
    """The parts are only known to be sound once the last has been read."""
    packed = gzip.GzipFile(fileobj=file, mode="rb")
    if not _signed(packed):
        raise InputError("This file was not written by `shm backup`.")

    def frame() -> bytes:
        return packed.read(int.from_bytes(packed.read(4)))

    def parts() -> Iterator[Part]:
        with _intact():
            while part := msgspec.msgpack.decode(frame(), type=Part | None):
                yield part
            packed.read(1)  # At its end, gzip compares the checksum.

    with _intact():
        if (version := int.from_bytes(packed.read(4))) != VERSION:
            raise InputError(f"This backup has format {version}, and this program reads format {VERSION}. Upgrade it.")
        return msgspec.msgpack.decode(frame(), type=Header), parts()


def is_backup(file: IO[bytes]) -> bool:
    return _signed(gzip.GzipFile(fileobj=file, mode="rb"))


def _signed(packed: gzip.GzipFile) -> bool:
    try:
        return packed.read(len(SIGNATURE)) == SIGNATURE
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


@contextmanager
def _intact() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError("This backup is cut short or damaged. Nothing was changed.") from error

"""A file or a pushed body, unpacked and decoded, read in blocks of whole lines."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, cast

from labeling.reading import limits
from labeling.reading.batch import quoted
from models_engine.errors import InputError

GZIP = b"\x1f\x8b"
BLOCK_CHARACTERS = 2 * limits.MEGABYTE
# On a logger's few words, detection cannot tell one regional code page from another, so the rest must be named.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The gzip data is damaged or cut short: {error}.") from None


def gunzip(packed: bytes, most: int) -> bytes:
    """At most one byte more than `most`, however much the data would unpack to."""
    with _unpacking():
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(most + 1)


@dataclass(frozen=True)
class Source:
    content: Path | bytes
    named_encoding: str | None = None

    def raw(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @cached_property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @cached_property
    def magic(self) -> bytes:
        with self.raw() as file:
            return file.read(8)

    @property
    def is_short(self) -> bool:
        return self.size < limits.MEGABYTE and not self.magic.startswith(GZIP)

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.raw() as raw, _unpacking():
            yield raw, cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if self.magic.startswith(GZIP) else raw

    @cached_property
    def encoding(self) -> str:
        """Going through the whole file here also refuses a damaged or oversized archive before any row is stored."""
        import chardet

        sample, size = b"", 0
        with self._unpacked() as (_, file):
            while block := file.read(limits.MEGABYTE):
                size += len(block)
                if size > limits.UNPACKED_FILE_BYTES:
                    raise InputError(f"The file unpacks to more than {limits.UNPACKED_FILE_BYTES >> 20:,} MB.")
                if not sample or (sample.isascii() and not block.isascii()):
                    sample = block + file.readline(1000)
        detected = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)["encoding"]
        if re.search("escape|idna|puny|utf.?7", self.named_encoding or "", re.IGNORECASE):
            raise InputError(f"{quoted(self.named_encoding)} is not an encoding of files.")
        if not (encoding := self.named_encoding or detected):
            raise InputError("The file is neither text, a workbook nor Parquet.")
        return encoding

    @contextmanager
    def text(self) -> Iterator[tuple[IO[bytes], IO[str]]]:
        encoding = self.encoding
        with self._unpacked() as (raw, file):
            try:
                text = io.TextIOWrapper(file, encoding)
            except (LookupError, ValueError):
                raise InputError(f"There is no text encoding named {quoted(encoding)}.") from None
            try:
                yield raw, text
            except UnicodeError:
                raise InputError(f"The file is not all {encoding} text; set the encoding option.") from None

    def first_lines(self, count: int) -> list[str]:
        for _, lines, _ in self.blocks():
            if "".join(lines).strip():
                return [lines[0].removeprefix("\ufeff"), *lines[1:count]]
        raise InputError("The file is empty.")

    def blocks(self, skipped_lines: int = 0) -> Iterator[tuple[int, list[str], float]]:
        """The number of a block's first line, its lines, and the share of the file read so far."""
        with self.text() as (raw, text):
            line = iter(lambda: text.readline(limits.LINE_CHARACTERS + 1), "")
            number = 1 + sum(1 for _ in islice(line, skipped_lines))
            while block := text.read(BLOCK_CHARACTERS):
                lines = io.StringIO(block + next(line, "")).readlines()
                # A quoted cell may hold line breaks.
                quotes = sum(part.count('"') for part in lines[-20:])
                for _ in range(20):
                    if quotes % 2 == 0 or not (more := next(line, "")):
                        break
                    lines.append(more)
                    quotes += more.count('"')
                if max(map(len, lines)) > limits.LINE_CHARACTERS:
                    raise InputError(f"The file has a line of more than {limits.LINE_CHARACTERS:,} characters.")
                yield number, lines, raw.tell() / self.size
                number += len(lines)

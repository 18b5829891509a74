"""Nested dataclasses of arrays as bytes: a version, a checksum, a JSON outline, then the arrays' own bytes."""

import json
import struct
import zlib
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

VERSION = 2
HEADER = struct.Struct("<III")
"""The version, the checksum of the rest, and the length of the outline."""

T = TypeVar("T")


def dump(value: object) -> bytes:
    arrays = bytearray()

    def outline(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            arrays.extend(part.tobytes())
            return [part.dtype.str, part.shape, len(arrays) - part.nbytes]
        return part.item() if isinstance(part, np.generic) else vars(part)

    text = json.dumps(value, default=outline).encode()
    return HEADER.pack(VERSION, zlib.crc32(arrays, zlib.crc32(text)), len(text)) + text + arrays


def load(kind: type[T], data: bytes) -> T:
    """Raises ValueError unless the data is whole and of this version."""
    body = memoryview(data)[HEADER.size :]
    version, checksum, length = HEADER.unpack_from(data) if len(body) else (None, 0, 0)
    if version != VERSION or checksum != zlib.crc32(body):
        raise ValueError("The stored learner is damaged, or from another version.")

    def build(hint: Any, part: Any) -> Any:
        if isinstance(hint, UnionType):
            return None if part is None else build(get_args(hint)[0], part)
        if is_dataclass(hint) and isinstance(hint, type):
            return hint(**{name: build(inner, part[name]) for name, inner in _fields(hint).items()})
        if get_origin(hint) is dict:
            return {int(key): build(get_args(hint)[1], inner) for key, inner in part.items()}
        if isinstance(part, list):
            dtype, shape, start = part
            return np.ndarray(shape, dtype, body, length + start).copy()
        return part

    try:
        loaded: T = build(kind, json.loads(bytes(body[:length])))
    except (KeyError, TypeError) as error:
        raise ValueError("The stored learner has another layout.") from error
    return loaded


_fields = cache(get_type_hints)

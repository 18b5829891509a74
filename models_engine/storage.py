"""Fitted models as bytes: MessagePack of plain numbers, text and lists, so that loading one runs no code."""

import zlib
from typing import ClassVar, Protocol, TypeVar

import msgspec
import numpy as np

from models_engine.errors import InputError


class Stored(Protocol):
    """A dataclass of numbers, text, float arrays and more such dataclasses."""

    NAME: ClassVar[str]
    VERSION: ClassVar[int]


Model = TypeVar("Model", bound=Stored)


def dump(model: Stored) -> bytes:
    body = msgspec.msgpack.encode(model, enc_hook=lambda array: array.tolist())
    return msgspec.msgpack.encode((model.NAME, model.VERSION, zlib.crc32(body), body))


def load(kind: type[Model], data: bytes) -> Model:
    try:
        name, version, checksum, body = msgspec.msgpack.decode(data, type=tuple[str, int, int, bytes])
        if name == kind.NAME and version != kind.VERSION:
            raise InputError(f"This {name} is in format {version}, but only {kind.VERSION} is read. Fit it again.")
        if name == kind.NAME and checksum == zlib.crc32(body):
            return msgspec.msgpack.decode(body, type=kind, dec_hook=lambda _, lists: np.array(lists, dtype=float))
    except msgspec.DecodeError:
        pass
    raise InputError(f"This is not a {kind.NAME}, or it is damaged.")

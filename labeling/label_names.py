"""Which names of labels mean the same, and which are answers rather than states. It needs no Django."""

import unicodedata

from models_engine.learning import BAD_DATA, CANNOT_TELL

RESERVED = {"cannot tell": CANNOT_TELL, "bad data": BAD_DATA}


def key_of(name: str) -> str:
    """What "Cold", "cold " and "COLD" have in common."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())

"""Matching names as people type them."""

import unicodedata
from collections.abc import Sequence

RESULT_NAMES = ("state", "probability", "novelty", "history")
"""What the app adds to the records it hands out. Read back in, these are not features."""


def beside(result: str) -> str:
    """The name of a result's column where a feature has taken the plain one."""
    return f"{result} (app)"


def name_key(name: str) -> str:
    """The same for names that differ only in letter case, spaces or underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


class Names:
    """Finds a name's position. The exact spelling wins, so `T` and `t` can be two features."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: index for index, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}
        for index, key in enumerate(map(name_key, names)):
            self._loose[key] = None if key in self._loose else index

    def find(self, name: str) -> int | None:
        index = self._exact.get(name)
        return self._loose.get(name_key(name)) if index is None else index


def listed(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"

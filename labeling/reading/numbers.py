"""Numbers as they are written in cells: decimal commas, grouped thousands and the words for a missing value."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from labeling.reading.batch import quoted
from models_engine.errors import InputError

MISSING = frozenset(["", "nan", "-nan", "+nan", "na", "n/a", "#n/a", "#nv", "null", "none", "-", "--", "---"])
CHOOSE_MARK = "set the decimal option to point or comma"

_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|inf|infinity)")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


def _normal(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")).strip().lower()


def is_missing(text: str) -> bool:
    return _normal(text) in MISSING


def is_number(text: str) -> bool:
    text = _normal(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def as_cell(number: float) -> str:
    """A stored number as text that no decimal mark can turn into another."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and _EITHER.fullmatch(text) else text


def proven_notation(cells: Iterable[str]) -> "Notation | None":
    """What these cells show. `12,5` shows a decimal comma and `1.234.567` grouping too; `1,234` shows nothing."""
    marks, grouping = [], False
    for text in map(_normal, cells):
        grouped = _GROUPED.fullmatch(text)
        if grouped and _EITHER.fullmatch(text):
            continue
        if grouped and grouped[1] in ".,":
            marks.append("," if grouped[1] == "." else ".")
            grouping = True
        elif ("." in text or "," in text) and (grouped or _PLAIN.fullmatch(text)):
            marks.append("." if "." in text else ",")
    return Notation(max(".,", key=marks.count), grouping) if marks else None


@dataclass(frozen=True)
class Notation:
    """How to read a cell such as `1,234`. Every other number can be read in one way only."""

    mark: str | None = "."
    grouping: bool = False
    """The other mark is known to group thousands."""

    def read(self, cell: str) -> float:
        text = _normal(cell)
        if text in MISSING:
            return math.nan
        if (either := _EITHER.fullmatch(text)) and either[1] != self.mark:
            whole = text.replace(either[1], "")
            if self.grouping:
                return float(whole)
            fraction = text.replace(",", ".")
            raise InputError(f"{quoted(cell)} could be {whole} or {fraction}; {CHOOSE_MARK}.")
        if _PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if grouped := _GROUPED.fullmatch(text):
            return float(text.replace(grouped[1], "").replace(",", "."))
        raise InputError(f"{quoted(cell)} is not a number.")

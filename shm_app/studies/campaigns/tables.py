"""Between tables with named columns and the planners' arrays. `shm plan` shares this, so it needs no Django."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.planning.space import Factor

if TYPE_CHECKING:
    from labeling.reading import Table


def among(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that this is, whatever its case or stray spaces."""
    return next((other for other in names if _key(other) == _key(name)), None)


def check_distinct(names: Sequence[str]) -> None:
    for position, name in enumerate(names):
        if among(name, names[:position]) is not None:
            raise InputError(f"{name} is named twice.")


def factor(table: "Table", name: str, bounds: tuple[float, float] | None, nominal: bool = False) -> Factor:
    """What a column holds: levels if it is words, or else the range of its numbers."""
    if bounds and not nominal:
        return Factor(name, *bounds)
    if nominal or not table.is_numeric(name):
        if found := levels(table.texts(name)):
            return Factor(name, levels=found)
    elif np.isfinite(numbers := table.numbers(name)).any():
        return Factor(name, float(np.nanmin(numbers)), float(np.nanmax(numbers)))
    raise InputError(f"The column {name} is empty.")


def levels(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Each level once, as it was first spelt."""
    return tuple(sorted({_key(text): text for text in reversed(list(texts)) if text}.values()))


def values(table: "Table", column: Factor) -> Floats:
    """A column as numbers or indices of levels, with NaN for an empty cell."""
    return level_indices(table.texts(column.name), column) if column.levels else table.numbers(column.name)


def level_indices(texts: Iterable[str | None], column: Factor) -> Floats:
    indices = {_key(level): index for index, level in enumerate(column.levels)}
    try:
        return np.array([indices[_key(text)] if text else np.nan for text in texts], dtype=float)
    except KeyError as error:
        raise InputError(f"{error} is not a level of {column.name}: {', '.join(column.levels)}.") from None


def runs(table: "Table", factors: Sequence[Factor]) -> Floats:
    if not factors:
        raise InputError("Name at least one column.")
    matrix = np.column_stack([values(table, column) for column in factors])
    for row, position in np.argwhere(np.isnan(matrix))[:1]:
        raise InputError(f"Row {table.rows[row]} has no value of {factors[position].name}.")
    return matrix


def columns(factors: Sequence[Factor], matrix: Floats) -> dict[str, list[Any]]:
    return {
        column.name: [column.levels[int(index)] for index in cells] if column.levels else cells.tolist()
        for column, cells in zip(factors, matrix.T, strict=True)
    }


def with_column(named: dict[str, list[Any]], name: str, cells: Sequence[Any]) -> dict[str, list[Any]]:
    """One more column, under a name that hides none of the user's."""
    while among(name, named) is not None:
        name = f"run {name}"
    return named | {name: list(cells)}


def target(aim: str) -> float:
    """A goal's target from `min`, `max` or a number."""
    word = _key(aim)
    if word in ("min", "minimum", "max", "maximum"):
        return -np.inf if word.startswith("min") else np.inf
    try:
        if np.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise InputError(f"A goal is min, max or a number, not {aim!r}.")


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()

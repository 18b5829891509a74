"""Results as they arrive, in a file or as JSON, made into a campaign's rows."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from labeling.reading import read_table
from models_engine.arrays import LARGEST_VALUE
from models_engine.errors import InputError
from models_engine.planning.space import MAX_LEVELS, Factor
from shm_app.studies.campaigns import tables
from shm_app.studies.campaigns.setups import Row, Setup

LONGEST_LEVEL = 100


def columns_of(content: bytes, name: str) -> list[Factor]:
    """What each column of a file holds, for a form to start from. A column that cannot serve is left out."""
    table, found = read_table(content, name), []
    for column in table.names:
        if table.is_numeric(column) or 0 < len(tables.levels(table.texts(column))) <= MAX_LEVELS:
            found.append(tables.factor(table, column, None))
    return found


def from_file(setup: Setup, content: bytes, name: str) -> list[Row]:
    table = read_table(content, name)
    columns = [
        table.texts(column) if nominal else table.numbers(column).tolist()
        for column, nominal in zip(setup.names, _nominal(setup), strict=True)
    ]
    return _checked(setup, list(zip(*columns, strict=True)), table.rows.tolist())


def from_json(setup: Setup, results: Sequence[dict[str, Any]]) -> list[Row]:
    names, rows = setup.names, []
    spelling = cache(lambda key: tables.among(key, names))
    for number, result in enumerate(results, 1):
        cells = {}
        for key, value in result.items():
            if spelling(key) is None:
                raise InputError(f"Row {number}: {key[:100]!r} is not one of the columns {', '.join(names)}.")
            cells[spelling(key)] = value
        rows.append([cells.get(name) for name in names])
    return _checked(setup, rows, range(1, len(rows) + 1))


def _nominal(setup: Setup) -> list[bool]:
    return [bool(factor.levels) for factor in setup.factors] + [column.nominal for column in setup.measured]


def _checked(setup: Setup, rows: Sequence[Sequence[Any]], numbers: Sequence[int]) -> list[Row]:
    columns, checked = list(zip(setup.names, _nominal(setup), strict=True)), []
    for number, row in zip(numbers, rows, strict=True):
        try:
            cells = [_cell(value, *column) for value, column in zip(row, columns, strict=True)]
            for j, factor in enumerate(setup.factors):
                if cells[j] is None:
                    raise InputError(f"{factor.name} has no value.")
                if factor.levels and cells[j] not in factor.levels:
                    cells[j] = factor.levels[int(tables.level_indices([str(cells[j])], factor)[0])]
        except InputError as error:
            raise InputError(f"Row {number}: {error}") from None
        checked.append(cells)
    return checked


def _cell(value: object, name: str, nominal: bool) -> float | str | None:
    if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
        return None
    if nominal:
        if isinstance(value, str | int) and len(text := str(value).strip()) <= LONGEST_LEVEL and "\0" not in text:
            return text or None
        raise InputError(f"{name} must be text of at most {LONGEST_LEVEL} characters.")
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= LARGEST_VALUE:
        return float(value)
    raise InputError(f"{name} must be a number within ±{LARGEST_VALUE:g}.")

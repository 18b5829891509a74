"""Reading a file of units and their cycles. It needs no Django."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from labeling.reading import read_table
from labeling.reading.names import name_key
from models_engine.arrays import Bools, Floats, Ints
from models_engine.errors import InputError
from models_engine.prognosis.units import Unit

CMAPSS = ["unit", "cycle", *(f"setting_{n}" for n in range(1, 4)), *(f"sensor_{n}" for n in range(1, 22))]
NOT_FEATURES = {"unit", "cycle", "failed", "rul", "label", "time", "timestamp"}
"""A column of remaining life or of labels gives the answer away, and a live unit does not have it."""
FAILED = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False, "": False}


@dataclass(frozen=True)
class History:
    features: list[str]
    names: list[str]
    cycles: Floats
    """The unit and the cycle of each row, in the file's order."""
    units: list[Unit]
    rows: list[Ints]
    """Where each unit's rows stand in the file."""


def read_history(source: Path | bytes, name: str, features: Sequence[str] | None = None) -> History:
    """Read the given features or, without any, every numeric column. Rows may come in any order."""
    table = read_table(source, name)
    headers = table.names
    if headers[:2] == ["column 1", "column 2"]:
        headers = CMAPSS if len(headers) == len(CMAPSS) else ["unit", "cycle", *headers[2:]]
    renamed = dict(zip(headers, table.names, strict=True))

    def column(header: str) -> str:
        return renamed.get(header, header)

    names, cycles = table.texts(column("unit")), table.numbers(column("cycle"))
    for row in np.flatnonzero(np.isnan(cycles) | (np.array(names) == ""))[:1]:
        raise InputError(f"{name}, row {table.rows[row]}: every row needs a unit and a cycle.")
    learning = features is None
    if features is None:
        features = [h for h in headers if h.casefold() not in NOT_FEATURES and table.is_numeric(column(h))]
    if not features:
        raise InputError(f"{name} has no numeric column besides unit and cycle.")
    values = np.column_stack([table.numbers(column(feature)) for feature in features])
    failed = _failures(table.texts("failed"), name) if "failed" in table else np.ones(len(names), bool)

    keys = {unit: name_key(unit) for unit in set(names)}
    _, owners = np.unique([keys[unit] for unit in names], return_inverse=True)
    order = np.lexsort((cycles, owners))
    for row in order[1:][(np.diff(owners[order]) == 0) & (np.diff(cycles[order]) == 0)][:1]:
        raise InputError(f"{name}, row {table.rows[row]}: unit “{names[row]}” has cycle {cycles[row]:g} twice.")
    groups = sorted(np.split(order, np.flatnonzero(np.diff(owners[order])) + 1), key=lambda rows: rows.min())
    for (row,) in (rows for rows in groups if learning and len(rows) == 1 and failed[rows[0]]):
        raise InputError(f"{name}, row {table.rows[row]}: this is the only row of unit “{names[row]}”. Is it misspelt?")
    units = [Unit(cycles[rows], values[rows], bool(failed[rows].any())) for rows in groups]
    return History(list(features), names, cycles, units, groups)


def _failures(cells: list[str], name: str) -> Bools:
    words = [cell.casefold().removesuffix(".0") for cell in cells]
    if unknown := sorted(set(words) - set(FAILED)):
        raise InputError(f"{name}: the column “failed” takes 1 or 0, yes or no, but not “{unknown[0][:40]}”.")
    return np.array([FAILED[word] for word in words])

"""What each column of a file is: the time, the label, a feature, or something to leave out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from labeling.reading.cells import holds_numbers, sample
from labeling.reading.grid import Chunk, Grid
from labeling.reading.header import is_time_name
from labeling.reading.names import RESULT_NAMES, Names, beside, listed, name_key
from labeling.reading.options import Options
from labeling.reading.timing import time_columns
from models_engine.errors import InputError

Role = Literal["time", "label", "feature", "unknown", "left out"]

_COUNTER = re.compile(r"#|record|rec ?(?:no|nbr|num)\.?|index|row|unnamed: 0|index level 0")
_PERHAPS_COUNTER = re.compile(
    r"column 1|id|n[or]?\.?|seq(?:uence)?|counter|(?:record|row|sample|scan|line)(?: ?(?:id|no\.?|number|#))?"
)


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    role: Role
    """An unknown column holds numbers, but the stream has no feature of its name."""
    feature: str = ""
    reason: str = ""
    """Why the reader left it out, if that was not the user's choice."""


def assign_roles(grid: Grid, first: Chunk, features: Sequence[str] | None, options: Options) -> list[Column]:
    """Without `features`, every column of measurements becomes one."""
    known = Names(features or [])
    roles = _chosen_roles(grid, features, options)
    for position, name in enumerate(grid.names):
        if position in roles:
            continue
        if features is not None and (index := known.find(name)) is not None:
            roles[position] = ("feature", features[index], "")
        elif name_key(name) == "label" and all(role != "label" for role, _, _ in roles.values()):
            roles[position] = ("left out" if options.ignore_labels else "label", "", "")
    if all(role != "time" for role, _, _ in roles.values()):
        free = [position for position in range(len(grid.names)) if position not in roles]
        roles |= dict.fromkeys(time_columns(grid, first, free), ("time", "", ""))

    # Alone, a column named `state` or `probability` may well be the user's own.
    keys = [name_key(name) for name in grid.names]
    exported = set(RESULT_NAMES[:3]) <= set(keys)
    results = {beside(name) if beside(name) in keys else name for name in RESULT_NAMES} | {"on arrival"}
    if "history" in keys and "label" in keys[keys.index("history") :]:
        results.discard("history")
    if keys[0] == "id":
        results.add("id")
    timed = [position for position, (role, _, _) in roles.items() if role == "time"]
    for position, cells in _filled_samples(grid, first, roles.keys()).items():
        name = grid.names[position]
        if exported and name_key(name) in results:
            roles[position] = ("left out", "", "")
        elif reason := _not_a_feature(name, cells, first, position, bool(timed), exported):
            roles[position] = ("left out", "", reason)
        else:
            roles[position] = ("feature", name, "") if features is None else ("unknown", "", "")
    return [Column(name, grid.units[position], *roles[position]) for position, name in enumerate(grid.names)]


def _chosen_roles(grid: Grid, features: Sequence[str] | None, options: Options) -> dict[int, tuple[Role, str, str]]:
    names = Names(grid.names)
    roles: dict[int, tuple[Role, str, str]] = {}
    for name, target in options.columns.items():
        if (position := names.find(name)) is None:
            raise InputError(f"The file has no column {name!r}, only {listed(grid.names, 30)}.")
        if name_key(target) == "time":
            roles[position] = ("time", "", "")
        elif name_key(target) == "label":
            roles[position] = ("left out" if options.ignore_labels else "label", "", "")
        elif features is None:
            roles[position] = ("feature", target, "")
        elif (index := Names(features).find(target)) is not None:
            roles[position] = ("feature", features[index], "")
        else:
            raise InputError(f"The stream has no feature {target!r}, only {listed(features, 30)}.")
    for name in options.ignore:
        if (position := names.find(name)) is not None:
            roles[position] = ("left out", "", "")
    return roles


def _filled_samples(grid: Grid, first: Chunk, settled: Collection[int]) -> dict[int, list[str]]:
    """A sensor may start late, so a column is empty only if it is empty to the end of the file."""
    samples = {position: sample(column) for position, column in enumerate(first.columns) if position not in settled}
    chunks = grid.chunks()
    while (empty := [position for position, cells in samples.items() if not cells]) and (chunk := next(chunks, None)):
        samples |= {position: sample(chunk.columns[position]) for position in empty}
    return samples


def _not_a_feature(name: str, cells: list[str], first: Chunk, position: int, timed: bool, exported: bool) -> str:
    if not cells:
        return "" if exported else "is empty"
    if not holds_numbers(cells):
        return f"holds text, such as {cells[0][:40]!r}"
    if exported:
        return ""
    if is_time_name(name):
        return "is another time column"
    top = first.columns[position].head(1000).to_list()
    if all(cell.isdecimal() and len(cell) < 20 for cell in top if cell):
        steps = [int(later) - int(earlier) for earlier, later in pairwise(filter(None, top))]
        counts = sum(abs(step) == 1 for step in steps) >= 0.9 * len(steps) and len(set(top)) > 0.9 * len(top)
        leads = position == 0 and len(steps) >= (2 if timed else 20) and len(first.columns) > 1 + timed
        if _COUNTER.fullmatch(name_key(name)) or (counts and (leads or _PERHAPS_COUNTER.fullmatch(name_key(name)))):
            return "is a counter"
    return ""

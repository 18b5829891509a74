"""A page of records under any filter and in any order, reading only the blocks that can hold it."""

from dataclasses import dataclass

import numpy as np
from django.db.models import BinaryField, Q, QuerySet
from django.db.models.functions import Substr

from labeling import records, summaries
from labeling.models import Record, Stream
from labeling.summaries import FIRST_FEATURE, HIGH, LOW, UNFAMILIAR, Groups
from labeling.times import ALWAYS, Period
from models_engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Filter:
    period: Period = ALWAYS
    state: int | None = None
    label: int | None = None
    labeled: bool | None = None
    unfamiliar: bool = False

    def of_groups(self, groups: Groups) -> Groups:
        kept = groups.unfamiliar | (not self.unfamiliar)
        if self.state is not None:
            kept &= groups.states == self.state
        if self.label is not None:
            kept &= groups.labels == self.label
        if self.labeled is not None:
            kept &= (groups.labels != 0) == self.labeled
        return groups[kept]

    def of_records(self, chosen: QuerySet[Record]) -> QuerySet[Record]:
        wanted = {"state": self.state, "label": self.label, "novelty__gt": UNFAMILIAR if self.unfamiliar else None}
        chosen = chosen.filter(**{name: value for name, value in wanted.items() if value is not None})
        if self.labeled is None:
            return chosen
        # Written as "not 0", it would tempt the database to scan the index of all labeled records.
        return chosen.filter(Q(label__gt=0) | Q(label__lt=0) if self.labeled else Q(label=0))


def page(
    stream: Stream, wanted: Filter, column: int, *, descending: bool, offset: int, limit: int
) -> tuple[list[int], int]:
    """The ids of a page, and how many records pass the filter. Missing values come last; ties go by arrival."""
    groups = wanted.of_groups(summaries.groups(stream, [column], wanted.period))
    sign, needed = -1 if descending else 1, offset + limit
    bounds = _keys(groups.extremes[:, 0, HIGH if descending else LOW], sign)
    known = groups.first == groups.last
    keys, ids = bounds[known], groups.first[known]

    # Each block once, under the best key and id that it could hold, best first.
    blocks = np.flatnonzero(~known)
    ties = groups.last * sign if descending else groups.first
    blocks = blocks[np.lexsort((ties[blocks], bounds[blocks]))]
    blocks = blocks[np.sort(np.unique(groups.last[blocks], return_index=True)[1])]
    batch = 4
    while True:
        best = np.lexsort((ids * sign, keys))[:needed]
        keys, ids = keys[best], ids[best]
        if len(ids) == needed:
            tied = (bounds[blocks] == keys[-1]) & (ties[blocks] < ids[-1] * sign)
            blocks = blocks[(bounds[blocks] < keys[-1]) | tied]
        if not len(blocks):
            return ids[offset:].tolist(), int(groups.counts.sum())
        reading, blocks = blocks[:batch], blocks[batch:]
        for chosen in summaries.within(np.sort(np.column_stack([groups.first[reading], groups.last[reading]]), axis=0)):
            more_ids, values = _column(wanted.of_records(chosen), column)
            keys, ids = np.append(keys, _keys(values, sign)), np.append(ids, more_ids)
        batch = min(2 * batch, 128)


def _keys(values: Floats, sign: int) -> Floats:
    return np.where(np.isnan(values), np.inf, values * sign)


def _column(chosen: QuerySet[Record], column: int) -> tuple[Ints, Floats]:
    if column < FIRST_FEATURE:
        found = list(chosen.values_list("pk", ("time", "probability", "novelty")[column]))
        values = np.array([value for _, value in found], np.float64)
    else:
        start = 8 * (column - FIRST_FEATURE) + 1
        found = list(chosen.values_list("pk", Substr("data", start, 8, output_field=BinaryField())))
        values = records.unpack([value or b"" for _, value in found], 1)[:, 0]
    return np.array([pk for pk, _ in found], np.int64), values

"""The labeled records that a record is compared with."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from labeling import records, sql, summaries
from labeling.models import Record, Stream
from labeling.records import Rows
from labeling.summaries import LOW, TIME
from models_engine.arrays import Floats, Ints
from models_engine.learning import Profile

EXAMPLES = 400
"""About the most that are read."""


def choose(stream: Stream, record: Record, profiles: Iterable[Profile]) -> Rows:
    """Every labeled record. Of very many, those nearest in time and some of each state from all through history."""
    if stream.label_count <= EXAMPLES:
        return records.select(stream, f"stream_id = %s AND {records.LABELED}", stream.pk)
    sizes = tuple((profile.state, min(profile.labels, 32), profile.labels.bit_length()) for profile in profiles)
    sample = records.select(stream, sql.among(_sample(stream, sizes)))
    rows = records.join([sample, records.around(stream, record.time, record.pk, EXAMPLES // 8, records.LABELED)])
    return rows[np.unique(rows.ids, return_index=True)[1]]


@lru_cache(maxsize=64)
def _sample(stream: Stream, sizes: tuple[tuple[int, int, int], ...]) -> list[int]:
    """It takes a pass over the summaries, so it is kept until a rare state gains a label or a common one doubles."""
    groups = summaries.groups(stream, [TIME], singly=4 * EXAMPLES)
    groups = groups[groups.labels > 0]
    times = groups.extremes[spread_out(groups.labels, EXAMPLES), 0, LOW].astype(np.int64).tolist()
    chosen = records.of(stream).exclude(label=0).filter(time__in=times)
    return list(chosen.values_list("pk", flat=True)[: 2 * EXAMPLES])


def spread_out(labels: Ints, most: int) -> Ints:
    """Evenly spaced rows, with the same share for each label, so that a rare state is not crowded out."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    share = max(2, most // max(len(members), 1))
    picked = [rows[np.linspace(0, len(rows) - 1, min(share, len(rows))).astype(int)] for rows in members]
    return np.concatenate([np.empty(0, np.int64), *picked])


def distances(others: Floats, values: Floats, spreads: Floats | float) -> Floats:
    """NaN where two records have no feature in common."""
    with np.errstate(all="ignore"):
        squares = ((others - values) / spreads) ** 2
        found: Floats = np.sqrt(np.nansum(squares, axis=1) / (~np.isnan(squares)).sum(axis=1))
    return found

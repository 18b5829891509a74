"""A labeled file, as the arrays that a replay needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from labeling.label_names import RESERVED, key_of
from labeling.reading import Options, read_records
from models_engine.arrays import Floats, Ints
from models_engine.errors import InputError
from models_engine.learning import NO_STATE
from models_engine.learning.replay import BATCH


@dataclass(frozen=True)
class History:
    name: str
    features: list[str]
    times: Ints
    values: Floats
    truth: Ints
    states: list[str]
    """The name of state 1, 2 and so on."""
    notes: list[str]


def read_history(path: Path, options: Options | None = None) -> History:
    file = read_records(path, options=options)
    batches = list(file.batches())
    if not file.names("label"):
        raise InputError(f"{path.name} has no label column to answer queries from; name one with --column NAME=label.")
    labels = [label or "" for batch in batches for label in batch.labels or [""] * len(batch.times)]
    codes, states = {"": NO_STATE} | RESERVED, []
    for label in (distinct := dict.fromkeys(labels)):
        if key_of(label) not in codes:
            states.append(label.strip())
            codes[key_of(label)] = len(states)
    code_of = {label: codes[key_of(label)] for label in distinct}
    truth = np.array([code_of[label] for label in labels], dtype=np.int64)
    if not (truth[BATCH:] > 0).any():
        raise InputError(f"{path.name} needs labeled records after its first {BATCH}, which only start the learner.")
    times, values = (np.concatenate([getattr(batch, name) for batch in batches]) for name in ("times", "values"))
    notes = file.notes
    if rejected := sum(len(batch.rejected) for batch in batches):
        notes.append(f"{rejected:,} rows cannot be read and are left out; `shm import` lists the causes.")
    if (np.diff(times) < 0).any():
        notes.append("The rows are not in time order, so they are sorted first.")
    order = np.argsort(times, kind="stable")
    return History(path.name, file.features, times[order], values[order], truth[order], states, notes)

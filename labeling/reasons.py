"""Why a record was asked about, in an engineer's words."""

from typing import Any

import numpy as np

from labeling.models import Query, Stream
from models_engine.learning import Request

DRIVERS = 3
NOTABLE_DEVIATIONS = 2


def evidence(request: Request) -> dict[str, Any]:
    """The features furthest from the usual, by position and state id, so that a later renaming shows."""
    deviations = request.deviations.clip(-1000, 1000).round(1)  # as they are shown
    furthest = np.argsort(-np.abs(request.deviations))[:DRIVERS].tolist()
    drivers = [[at, float(deviations[at])] for at in furthest if abs(deviations[at]) >= NOTABLE_DEVIATIONS]
    return {"reference": request.reference, "drivers": drivers}


def sentence(query: Query, stream: Stream, names: dict[int, str]) -> str:
    """Such as "Unlike any known state. f2 is 4.1 deviations below normal."."""
    reference = names.get(query.evidence.get("reference", 0))
    if not reference or not query.evidence["drivers"]:
        return query.reason
    drivers = [
        f"{stream.features[feature]} is {_size(abs(deviation))} deviations "
        f"{'below' if deviation < 0 else 'above'} {reference}"
        for feature, deviation in query.evidence["drivers"]
    ]
    return f"{query.reason} {'; '.join(drivers)}."


def _size(deviations: float) -> str:
    return f"{deviations:.1f}" if deviations < 1000 else "over 1,000"

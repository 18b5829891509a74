"""The published strategies, which ask whenever budget is left, and the choice of a very first record."""

from itertools import cycle, islice

import numpy as np
from scipy import special

from models_engine.arrays import Ints
from models_engine.learning.knowledge import Knowledge
from models_engine.learning.memory import lottery
from models_engine.learning.space import Space

REASONS = {
    "first": "A typical record, to name the first state.",
    "entropy": "The model is torn between states for this record.",
    "likelihood": "Of the new records, this one fits the known states least.",
    "random": "A record drawn at random.",
}


def typical(known: Knowledge, free: Ints) -> Ints:
    """The rows, from the one nearest to the median of every feature on."""
    values = known.memory.values[free]
    space, points = Space.of(values)
    distances = np.abs(points + space.mean / space.spread).sum(axis=1) + 2 * np.isnan(values).sum(axis=1)
    return free[np.argsort(distances, kind="stable")]


def choose(known: Knowledge, strategy: str, free: Ints, count: int, leased: int) -> list[tuple[int, str, int]]:
    """The row, the kind and the likeliest state of each record to ask about."""
    memory, model = known.memory, known.model
    assert model is not None
    if known.published:
        posterior = known.core.posterior(memory.values[free])
        probabilities, fit = posterior.probabilities.T, posterior.log_likelihood
    else:
        reading, prior = known.consider(model, free)
        probabilities, fit = reading.probabilities(prior, model.trust), -reading.surprise
    old = memory.positions[free] < known.answered_at
    rankings = {
        "likelihood": np.lexsort((fit, old)),
        "entropy": np.lexsort((fit, -special.entr(probabilities).sum(axis=0))),
        "random": np.lexsort((lottery(~memory.positions[free]), old)),
    }
    turns = [strategy] if strategy in rankings else ["likelihood", "entropy"][: len(model.states)]
    start = (known.answers + leased) % len(turns)
    chosen: dict[int, str] = {}
    for kind in islice(cycle(turns), start, start + min(count, len(free))):
        chosen[next(int(index) for index in rankings[kind] if index not in chosen)] = kind
    states = model.states[probabilities.argmax(axis=0)]
    return [(int(free[index]), kind, int(states[index])) for index, kind in chosen.items()]

"""Everything that a learner knows, and the predictions that follow from it."""

from dataclasses import dataclass, field, replace

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning import checks, jumps, model, persistence, shortlist
from models_engine.learning.checks import Checks
from models_engine.learning.contract import BAD_DATA, NO_STATE, Records
from models_engine.learning.memory import RECENT, Memory
from models_engine.learning.model import Model, Reading
from models_engine.learning.moments import Moments
from models_engine.learning.naive_bayes import NaiveBayes
from models_engine.learning.shortlist import Shortlist

LONGEST_WITHOUT_FIT = 8192
LATEST = 60
"""The newest records all enter a fit; of the older ones, only the sample does."""


@dataclass(frozen=True)
class Present:
    """The newest record, as the model sees it now."""

    state: int = NO_STATE
    confidence: float = 1.0
    surprise: float = 0.0
    """The least of the last few records, so that one outlier does not count."""
    focus: int = 0
    """The id to ask about. It trails the newest while nothing happens, so that the queue is not always changing."""


@dataclass
class Knowledge:
    published: bool
    """Whether the states come from the naive-Bayes core alone."""
    core: NaiveBayes
    memory: Memory
    levels: Floats
    yardsticks: Floats
    """With `levels`, from the scan of the newest record."""
    model: Model | None = None
    shortlist: Shortlist = field(default_factory=Shortlist.blank)
    checks: Checks = field(default_factory=Checks.blank)
    present: Present = Present()
    sharpness: float = 1.0
    fitted_at: int = 0
    refit_at: int = 0
    answers: int = 0
    answered_at: int = 0
    """The records seen when a query was last answered."""

    @classmethod
    def blank(cls, features: int, published: bool) -> "Knowledge":
        none = np.empty(0, np.int64)
        memory = Memory.of(Records(none, none, np.empty((0, features))), none)
        levels, yardsticks = np.zeros((2, features)), np.zeros((2, features, jumps.group_width(features)))
        return cls(published, NaiveBayes.blank(features), memory, levels, yardsticks)

    def refit(self) -> None:
        self.model, self.shortlist, self.fitted_at = None, Shortlist.blank(), self.memory.seen
        self.refit_at = self.fitted_at + min(
            max(self.fitted_at * 3 // 10, min(self.fitted_at, 10)), LONGEST_WITHOUT_FIT
        )
        if self.core.states:
            rows = self.training_rows()
            fitted = model.fit(rows, self.recent_values(), self.checks.trust())
            self.model, self.shortlist = fitted.model, shortlist.draw_up(fitted, rows)
            self.sharpness = self.checks.sharpness()

    def training_rows(self) -> Memory:
        memory = self.memory
        used = memory.sampled()
        used[-LATEST:] = used[memory.striking()] = True
        rows = memory[(used & memory.askable()) | (memory.labels > 0)]
        # A state whose remembered labels were all withdrawn still has its older ones, in the core's mean.
        for state in self.core.states.keys() - set(rows.labels.tolist()):
            moments, first = self.core.states[state], np.zeros(1, np.int64)
            mean = np.where(moments.count > 0, moments.mean, np.nan)
            rows = replace(Memory.of(Records(first, first, mean[None]), first), labels=first + state) + rows
        return rows

    def recent_values(self) -> Floats:
        return self.memory[-RECENT:].sound_values

    def anchor(self) -> int | None:
        """The row of the newest label."""
        rows = np.flatnonzero(self.memory.labels > 0)
        return int(rows[-1]) if len(rows) else None

    def foresight(self, model: Model, anchor: int | None, rows: Memory, jump: Floats) -> Floats:
        """The prior of records that came after the newest label. `jump` scores how far the signal has moved since."""
        memory = self.memory
        if anchor is None or not model.ordered:
            return np.repeat(model.frequencies[:, None], len(rows), axis=1)
        # A pause in the stream, or a record that comes late, is further from the label than its position says.
        interval = (float(memory.times.max()) - float(memory.times.min())) / memory.seen
        elapsed = np.abs(rows.times - memory.times[anchor]) / (2 * interval) if interval else 0
        age = np.maximum(rows.positions - memory.positions[anchor], elapsed)
        exposure = model.hazard * age + persistence.JUMP_HAZARD * jumps.size(jump)
        state = int(np.searchsorted(model.states, memory.labels[anchor]))
        return persistence.after_label(exposure, state, model.successors)

    def consider(self, model: Model, rows: Ints) -> tuple[Reading, Floats]:
        """The reading and the prior of some rows of the memory, without their own labels."""
        memory = self.memory
        near = np.unique(
            np.clip(rows[:, None] + np.arange(-persistence.WINDOW, persistence.WINDOW + 1), 0, len(memory) - 1)
        )
        around = memory[near]
        reading = model.read(model.space.points(around.sound_values), around)[np.searchsorted(near, rows)]
        anchor = self.anchor()
        if anchor is None or rows.min() <= anchor:
            return reading, model.hindsight(memory)[:, rows]
        moved = jumps.moved(memory.levels[rows], memory.origins(anchor), self.yardsticks[0])
        return reading, self.foresight(model, anchor, memory[rows], np.minimum(moved, memory.peaks[anchor, 0]))

    def probabilities(self, model: Model, reading: Reading, prior: Floats, values: Floats) -> Floats:
        """Before calibration, with a row per state."""
        return (
            self.core.posterior(values).probabilities.T if self.published else reading.probabilities(prior, model.trust)
        )

    def calibrated(self, confidence: Floats) -> Floats:
        return confidence if self.published else checks.calibrated(confidence, len(self.core.states), self.sharpness)

    def distribution(self, probabilities: Floats) -> Floats:
        """Calibrated, with a row per record. The other states share what the likeliest leaves, as they did before."""
        top = self.calibrated(probabilities.max(axis=0))
        others = np.arange(len(probabilities))[:, None] != probabilities.argmax(axis=0)
        rest = (probabilities + 1e-200) * others
        # Softening must not lift the runner-up over the likeliest state.
        rest = np.minimum((1 - top) * rest / (rest.sum(axis=0) + 1e-300), top * (1 - 1e-9))
        room = others * (top - rest)
        rest += (1 - top - rest.sum(axis=0)) * room / (room.sum(axis=0) + 1e-300)
        return np.where(others, rest, top).T

    def set_aside(self, values: Floats, labels: Ints, previous: Ints) -> None:
        """Keep bad data out of the statistics of all records."""
        self.core.observe(values[(previous == BAD_DATA) & (labels != BAD_DATA)])
        if (bad := (labels == BAD_DATA) & (previous != BAD_DATA)).any():
            self.core.overall = self.core.overall.without(Moments.of(values[bad]), self.memory.sound_values)

"""Replays of one file under several budgets and strategies."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from models_engine.learning import STRATEGIES, Learner
from models_engine.learning.replay import BATCH, Replay, macro_error, replay
from shm_app.replays.history import History

MULTIPLES = (Fraction(1, 2), 1, Fraction(5, 2))
"""Of the chosen budget."""
WORTH_PROCESSES = 2000
"""With fewer records, starting a process for each core takes longer than it saves."""


@dataclass(frozen=True)
class Setting:
    model: str
    strategy: str
    budget: Fraction
    """Labels per record."""

    @property
    def method(self) -> str:
        return self.strategy if self.model == self.strategy else f"{self.model} / {self.strategy}"

    @property
    def percent(self) -> float:
        return float(100 * self.budget)


@dataclass(frozen=True)
class Trial:
    setting: Setting
    replay: Replay
    error: float
    accuracy: float


def alternatives(chosen: Setting) -> list[Setting]:
    """The chosen setting first, then it and the published model's strategies at a smaller and a larger budget."""
    methods = [(chosen.model, chosen.strategy), *(("naive-bayes", name) for name in STRATEGIES if name != "auto")]
    budgets = [min(chosen.budget * multiple, Fraction(1)) for multiple in MULTIPLES]
    return list(dict.fromkeys([chosen, *(Setting(*method, budget) for method in methods for budget in budgets)]))


def try_setting(history: History, setting: Setting, progress: Callable[[float], None] = lambda share: None) -> Trial:
    learner = Learner(len(history.features), setting.model, setting.strategy)
    played = replay(learner, history.times, history.values, history.truth, *setting.budget.as_integer_ratio(), progress)
    truth, states = history.truth[BATCH:], played.scores.states[BATCH:]
    return Trial(setting, played, macro_error(truth, states), float(np.mean((truth == states)[truth > 0])))


def try_all(history: History, settings: list[Setting], progress: Callable[[float], None]) -> list[Trial]:
    if len(settings) == 1:
        return [try_setting(history, settings[0], progress)]
    from joblib import Parallel, delayed

    trials, side_by_side = [], Parallel(-1 if len(history.truth) >= WORTH_PROCESSES else 1, return_as="generator")
    for trial in side_by_side(delayed(try_setting)(history, setting) for setting in settings):
        trials.append(trial)
        progress(len(trials) / len(settings))
    return trials


def by_method(trials: list[Trial]) -> dict[str, list[Trial]]:
    """The trials of each method, from the smallest budget on."""
    ordered = sorted(trials, key=lambda trial: trial.setting.budget)
    methods = dict.fromkeys(trial.setting.method for trial in trials)
    return {method: [trial for trial in ordered if trial.setting.method == method] for method in methods}


def summary(history: History, trial: Trial) -> str:
    return (
        f"With a budget of {trial.setting.percent:g}%, {trial.setting.method} asked for {len(trial.replay.queries):,} "
        f"labels in {len(history.truth):,} records and gave {trial.accuracy:.1%} of the records the right state on "
        f"arrival. Its error is {trial.error:.3f} (1 − macro F1: 0 is perfect, and every state counts equally)."
    )

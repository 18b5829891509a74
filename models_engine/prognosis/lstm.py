"""The source's score: two LSTM layers over a sliding window. PyTorch trains it, and NumPy alone applies it."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.prognosis.units import Unit

WINDOW = 50
SIZES = (100, 50)
DROPOUT = 0.2
BATCH = 200
EPOCHS = 100
PATIENCE = 10

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    """The gates come in PyTorch's order: input, forget, cell, output."""

    by_input: Floats
    by_state: Floats
    bias: Floats

    def __call__(self, steps: Singles) -> Singles:
        """From (step, window, input) to (step, window, state)."""
        by_input, by_state, bias = (part.T.astype(np.float32) for part in (self.by_input, self.by_state, self.bias))
        states = np.zeros((len(steps) + 1, steps.shape[1], len(by_state)), np.float32)
        cell = states[0]
        for index, step in enumerate(steps):
            enter, keep, new, show = np.split(step @ by_input + states[index] @ by_state + bias, 4, axis=1)
            cell = _sigmoid(keep) * cell + _sigmoid(enter) * np.tanh(new)
            states[index + 1] = _sigmoid(show) * np.tanh(cell)
        return states[1:]


@dataclass(frozen=True)
class Lstm:
    usual_life: float
    layers: list[Layer]
    weights: Floats
    intercept: float

    def score(self, unit: Unit) -> Floats:
        """The network's output before its sigmoid."""
        every, scores = windows(unit, self.usual_life), []
        for start in range(0, len(every), BATCH):
            steps = every[start : start + BATCH].transpose(1, 0, 2)
            for layer in self.layers:
                steps = layer(steps)
            scores.append(steps[-1] @ self.weights + self.intercept)
        return np.concatenate(scores)


def windows(unit: Unit, usual_life: float) -> Singles:
    """The window that ends at each row, with the age as one more feature. The first row fills out short ones."""
    age = (unit.cycles - unit.cycles[0]) / usual_life - 0.5 if unit.since_new else np.zeros(len(unit.cycles))
    rows = np.pad(np.column_stack([unit.values, 3 * age]).astype(np.float32), ((WINDOW - 1, 0), (0, 0)), mode="edge")
    return sliding_window_view(rows, WINDOW, axis=0).transpose(0, 2, 1)


def require_torch() -> None:
    if find_spec("torch") is None:
        raise InputError("The LSTM needs PyTorch. Install it with: pip install 'shm-labeler[lstm]'")


def fit_lstm(
    training: Sequence[Unit], validation: Sequence[Unit], horizon: float, progress: Callable[[float], None]
) -> Lstm:
    """Train with Adam, and keep the epoch with the lowest loss on the validation units."""
    require_torch()
    import torch

    life = float(np.mean([unit.cycles[-1] - unit.cycles[0] for unit in training])) or 1.0
    torch.manual_seed(0)
    sizes = (training[0].values.shape[1] + 1, *SIZES)
    layers = [torch.nn.LSTM(sizes[index], sizes[index + 1], batch_first=True) for index in range(len(SIZES))]
    output = torch.nn.Linear(SIZES[-1], 1)
    network = torch.nn.ModuleList([*layers, output])
    optimiser = torch.optim.Adam(network.parameters())

    def examples(units: Sequence[Unit]) -> list[tuple[Singles, bool]]:
        return [pair for unit in units for pair in zip(windows(unit, life), unit.remaining <= horizon, strict=True)]

    def loss(batch: Sequence[tuple[Singles, bool]], learning: bool) -> torch.Tensor:
        steps = torch.from_numpy(np.stack([window for window, _ in batch]))
        for layer in layers:
            steps = torch.nn.functional.dropout(layer(steps)[0], DROPOUT, learning)
        outcomes = torch.tensor([float(outcome) for _, outcome in batch])
        return torch.nn.functional.binary_cross_entropy_with_logits(output(steps[:, -1])[:, 0], outcomes)

    lessons, checks, rng = examples(training), examples(validation), np.random.default_rng(0)
    best, best_epoch, kept = np.inf, 0, network.state_dict()
    for epoch in range(EPOCHS):
        # When training stops is not known beforehand, so the bar only ever nears its end.
        progress(epoch / (epoch + PATIENCE))
        for picks in np.array_split(rng.permutation(len(lessons)), -(-len(lessons) // BATCH)):
            optimiser.zero_grad()
            torch.autograd.backward(loss([lessons[pick] for pick in picks], True))
            optimiser.step()
        with torch.no_grad():
            batches = [checks[start : start + BATCH] for start in range(0, len(checks), BATCH)]
            checked = sum(float(loss(batch, False)) * len(batch) for batch in batches)
        if checked < best:
            best, best_epoch, kept = checked, epoch, deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break

    network.load_state_dict(kept)
    arrays = [[part.detach().double().numpy() for part in module.parameters()] for module in (*layers, output)]
    fitted = [Layer(by_input, by_state, first + second) for by_input, by_state, first, second in arrays[:-1]]
    return Lstm(life, fitted, arrays[-1][0][0], float(arrays[-1][1][0]))


def _sigmoid(values: Singles) -> Singles:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))

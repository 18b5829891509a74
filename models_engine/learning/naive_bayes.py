"""The published model (Bull et al. 2019): a Dirichlet mixture of states with independent features.

Each feature of each state has a normal-inverse-chi-squared prior with μ₀ = 0 and κ₀ = ν₀ = σ₀² = 1, on features
standardised over all records so far. Its predictive is a Student-t.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.learning.moments import Moments

BLOCK = 131_072
"""Features times states times records that are scored at a time, so that the work stays in the processor's cache."""


@dataclass(frozen=True)
class Posterior:
    probabilities: Floats
    """A row per record and a column per state."""
    entropy: Floats
    log_likelihood: Floats


@dataclass
class NaiveBayes:
    overall: Moments
    states: dict[int, Moments]
    labels: dict[int, int]

    @classmethod
    def blank(cls, features: int) -> "NaiveBayes":
        return cls(Moments.of(np.empty((0, features))), {}, {})

    def observe(self, values: Floats) -> None:
        self.overall += Moments.of(values)

    def learn(self, values: Floats, states: Ints) -> None:
        for state in np.unique(states[states > 0]).tolist():
            moments = Moments.of(values[states == state])
            self.states[state] = self.states[state] + moments if state in self.states else moments
            self.labels[state] = self.labels.get(state, 0) + int(np.sum(states == state))

    def unlearn(self, values: Floats, states: Ints, sample: Floats, sample_states: Ints) -> None:
        """The sample holds labeled records that remain; see `Moments.without`."""
        for state in self.states.keys() & set(states.tolist()):
            part = Moments.of(values[states == state])
            self.states[state] = self.states[state].without(part, sample[sample_states == state])
            self.labels[state] -= int(np.sum(states == state))
            if self.labels[state] <= 0:
                del self.states[state], self.labels[state]

    def log_joint(self, values: Floats) -> Floats:
        """log p(x, k), with a row per state in rising order. Missing and constant features drop out."""
        keys, used = sorted(self.states), self.overall.scatter > 0
        centre, spread = self.overall.mean[used], self.overall.spread[used]
        n = np.array([self.states[key].count[used] for key in keys])
        mean = (np.array([self.states[key].mean[used] for key in keys]) - centre) / spread
        scatter = np.array([self.states[key].scatter[used] for key in keys]) / spread**2
        nu = kappa = n + 1
        location = n * mean / kappa
        width = (1 + scatter + n / kappa * mean**2) * (1 + 1 / kappa)  # ν · scale²
        constant = special.gammaln((nu + 1) / 2) - special.gammaln(nu / 2) - np.log(np.pi * width) / 2
        labels = np.array([self.labels[key] for key in keys])
        values = values if used.all() else values[:, used]
        joint = _log_densities(
            values, centre, location * spread, np.maximum(width * spread**2, 1e-200), (nu + 1) / 2, constant
        )
        joint += np.log((labels + labels.mean()) / (2 * labels.sum()))[:, None]
        return joint

    def posterior(self, values: Floats) -> Posterior:
        table, (entropy, log_likelihood) = self.log_joint(values), np.empty((2, len(values)))
        for start in range(0, len(values), 4096):  # In place and in blocks, since fresh memory is slow to touch.
            rows = slice(start, start + 4096)
            peak = table[:, rows].max(axis=0)
            joint = table[:, rows] - peak
            probabilities = np.exp(joint, out=table[:, rows])
            total = probabilities.sum(axis=0)
            probabilities /= total
            log_total = np.log(total)
            entropy[rows] = log_total - np.einsum("kn,kn->n", probabilities, joint)
            log_likelihood[rows] = peak + log_total
        return Posterior(table.T, entropy, log_likelihood)


def _log_densities(
    values: Floats, centre: Floats, location: Floats, width: Floats, power: Floats, constant: Floats
) -> Floats:
    """Logs of products of exp(constant) · (1 + (x − centre − location)² / width) ** −power, a row per state."""
    states, features = location.shape
    result = np.empty((states, len(values)))
    rows = min(max(BLOCK // max(location.size, 1), 64), len(values) + 1)
    # The bracket is a quadratic in x, so one matrix product gives it for every state. The prior keeps the width
    # above the feature's variance, and with it the rounding error of the expansion small.
    coefficients = np.stack([1 / width.T, -2 * location.T / width.T, 1 + location.T**2 / width.T], axis=2)
    all_powers, all_brackets = np.ones((3, features, rows)), np.empty((features, states, rows))
    # Features with equally many labels share their power, so one logarithm serves them all, unless a value is
    # missing or their product overflows.
    shared = features > 0 and (power == power[:, :1]).all()
    constants = constant.sum(axis=1)[:, None]
    for start in range(0, len(values), rows):
        block = values[start : start + rows].T
        powers, brackets = all_powers[..., : block.shape[1]], all_brackets[..., : block.shape[1]]
        np.subtract(block, centre[:, None], out=powers[1])
        np.square(powers[1], out=powers[0])
        np.matmul(coefficients, powers.swapaxes(0, 1), out=brackets)
        with np.errstate(over="ignore", invalid="ignore"):
            logs = np.multiply.reduce(brackets, out=result[:, start : start + rows])
        if shared and logs.max() < np.inf:
            np.log(logs, out=logs)
            logs *= -power[:, :1]
            logs += constants
        else:
            missing = np.isnan(block)
            np.copyto(brackets, 1, where=missing[:, None])
            logs[:] = constant @ ~missing - np.einsum("kf,fkn->kn", power, np.log(brackets))
    return result

"""The published model (Bull et al. 2019): a Dirichlet mixture of states with independent features.

Each feature of each state has a normal-inverse-chi-squared prior with μ₀ = 0 and κ₀ = ν₀ = σ₀² = 1, on features
standardised over all records so far. Its predictive is a Student-t.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.learning.moments import Moments

BLOCK = 32_768
"""Values scored at a time, so that the work stays in the processor's cache."""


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
        joint = np.empty((len(keys), len(values)))
        rows = BLOCK // max(len(centre), 1) + 1
        for start in range(0, len(values), rows):
            scaled = values[start : start + rows].T[used].copy()
            scaled -= centre[:, None]
            scaled /= spread[:, None]
            joint[:, start : start + rows] = _log_densities(scaled, location, width, nu, constant)
        return np.asarray(joint + np.log((labels + labels.mean()) / (2 * labels.sum()))[:, None])

    def posterior(self, values: Floats) -> Posterior:
        joint = self.log_joint(values)
        peak = joint.max(axis=0)
        joint -= peak
        probabilities = np.exp(joint)
        total = probabilities.sum(axis=0)
        probabilities /= total
        log_total = np.log(total)
        return Posterior(probabilities.T, log_total - np.einsum("kn,kn->n", probabilities, joint), peak + log_total)


def _log_densities(scaled: Floats, location: Floats, width: Floats, nu: Floats, constant: Floats) -> Floats:
    """Products of Student-t densities. `scaled` has a row per feature, the parameters a row per state."""
    missing = np.isnan(scaled)
    gaps = missing.any()
    result = constant @ ~missing if gaps else np.repeat(constant.sum(axis=1)[:, None], scaled.shape[1], axis=1)
    terms = np.empty_like(scaled)
    for state, power in enumerate((nu + 1) / 2):
        np.subtract(scaled, location[state, :, None], out=terms)
        terms *= terms
        terms *= 1 / width[state, :, None]
        terms += 1
        if gaps:
            terms[missing] = 1
        with np.errstate(over="ignore"):
            product = terms.prod(axis=0)
        # Features with equally many labels share their power, so one logarithm serves them all.
        if len(power) and (power == power[0]).all() and np.isfinite(product).all():
            result[state] -= power[0] * np.log(product)
        else:
            result[state] -= power @ np.log(terms)
    return np.asarray(result)

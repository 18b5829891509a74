"""A hidden linear response to the inputs, found so that a curve of it follows the output (a Wiener model).

A rectifying or saturating sensor hides the system's state, and a few lags of its output cannot bring it back.
This response can, so it is offered to the kernel as one more regressor.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import least_squares
from scipy.signal import lfilter

from models_engine.arrays import Floats
from models_engine.kernels import gaussian
from models_engine.lags import lagged

ORDER = 3
FIT_ROWS = 3000
WARMUP_ROWS = 100
KNOTS = np.linspace(-3, 3, 7)[:, None]


@dataclass(frozen=True)
class Response:
    """x = (B(q) u + start) / A(q), standardised. `start` stands for the unseen past, and acts on the first rows."""

    denominator: Floats
    numerator: Floats
    offset: float
    curve: Floats
    noise: float
    start_mean: Floats
    start_root: Floats
    """A square root of the covariance of the starts that the fitted record went through."""

    def __call__(self, inputs: Floats, warmup: Floats) -> Floats:
        """The response to `inputs`, from the start that best explains the first outputs."""
        parts = _parts(self.denominator, inputs)
        forced = parts @ np.r_[self.numerator, self.start_mean] - self.offset
        free = self.start_root @ parts[:, -ORDER:].T
        known = np.flatnonzero(~np.isnan(warmup))[:WARMUP_ROWS]

        def misfits(starts: Floats) -> Floats:
            responses = forced[known] + starts @ free[:, known]
            outputs = (_curve_basis(responses.ravel()) @ self.curve).reshape(responses.shape)
            return np.concatenate([(outputs - warmup[known]) / self.noise, starts], axis=-1)

        # The curve may fold, so that far-apart starts give like outputs: look widely before descending.
        draws = np.random.default_rng(0).normal(size=(2000, ORDER))
        start = least_squares(misfits, draws[(misfits(draws) ** 2).sum(axis=1).argmin()]).x
        return np.asarray(forced + start @ free)


def fit_response(inputs: Floats, outputs: Floats) -> Response:
    """Minimise the simulation error over stable filters, for standardised inputs and outputs."""
    first, last = np.flatnonzero(~np.isnan(outputs))[:FIT_ROWS][[0, -1]]
    inputs, outputs = inputs[first : last + 1], outputs[first : last + 1]
    known = ~np.isnan(outputs)

    def respond(parameters: Floats) -> Floats:
        return _parts(_stable(parameters[:ORDER]), inputs) @ parameters[ORDER:]

    def fit_curve(parameters: Floats) -> tuple[Floats, Floats]:
        response = respond(parameters)[known]
        basis = _curve_basis((response - response.mean()) / (response.std() or 1.0))
        curve = np.linalg.solve(basis.T @ basis + 0.01 * np.eye(basis.shape[1]), outputs[known] @ basis)
        return np.asarray(curve), basis @ curve - outputs[known]

    def misfits(parameters: Floats) -> Floats:
        return fit_curve(parameters)[1]

    guesses = []
    for angle, radius in product(np.geomspace(0.03, 2.5, 16), (0.7, 0.9)):
        denominator = np.convolve([1, -2 * radius * np.cos(angle), radius**2], [1, -0.8])
        for numerator in _promising(_parts(denominator, inputs)[known, :-ORDER], outputs[known]):
            guesses.append(np.r_[_reflections(denominator), numerator, np.zeros(ORDER)])
    guesses.sort(key=lambda guess: float((misfits(guess) ** 2).sum()))
    fits = [least_squares(misfits, guess, max_nfev=25, x_scale="jac") for guess in guesses[:4]]
    best = min(fits, key=lambda fit: fit.cost).x

    scale = respond(best)[known].std() or 1.0
    denominator, numerator, response = _stable(best[:ORDER]), best[ORDER:-ORDER] / scale, respond(best) / scale
    curve, errors = fit_curve(best)
    starts = _starts(denominator, numerator, inputs, response)
    variances, axes = np.linalg.eigh(np.cov(starts.T))
    root = (axes * np.sqrt(np.maximum(variances, 0))).T
    noise = max(float(errors.std()), 1e-3)
    return Response(denominator, numerator, response[known].mean(), curve, noise, starts.mean(axis=0), root)


def _promising(parts: Floats, outputs: Floats) -> list[Floats]:
    """The mix of columns along which the output slopes most and, as a V has no slope, that where it bends most."""
    whitened, scales, axes = np.linalg.svd(parts - parts.mean(axis=0), full_matrices=False)
    kept = scales > 1e-8 * scales[0]
    whitened, back = whitened[:, kept], axes[kept].T / scales[kept]
    bends, directions = np.linalg.eigh((whitened.T * (outputs - outputs.mean())) @ whitened)
    return [back @ (outputs @ whitened), back @ directions[:, np.abs(bends).argmax()] * np.sqrt(len(outputs))]


def _parts(denominator: Floats, inputs: Floats) -> Floats:
    """The response is linear in these columns: each input at each lag, then each element of the start."""
    drives = lagged(np.pad(inputs, ((1, 0), (0, 0))), range(ORDER + 1))[1:]
    return np.asarray(lfilter([1.0], denominator, np.c_[drives, np.eye(len(inputs), ORDER)], axis=0))


def _starts(denominator: Floats, numerator: Floats, inputs: Floats, response: Floats) -> Floats:
    """For each row, the start from which a run beginning there would continue the response."""
    starts = lfilter(denominator, [1.0], sliding_window_view(response, ORDER))
    for taps, column in zip(numerator.reshape(ORDER + 1, -1).T, inputs.T, strict=True):
        starts -= lfilter(taps, [1.0], sliding_window_view(column, ORDER))
    return np.asarray(starts)


def _curve_basis(response: Floats) -> Floats:
    return np.column_stack([gaussian(response[:, None], KNOTS, 1.2), response, np.ones(len(response))])


def _stable(parameters: Floats) -> Floats:
    """A(q) from reflection coefficients inside (−1, 1), which puts every pole inside the unit circle."""
    polynomial = np.ones(1)
    for reflection in np.tanh(parameters):
        polynomial = np.append(polynomial, 0) + reflection * np.append(0, polynomial[::-1])
    return polynomial


def _reflections(polynomial: Floats) -> Floats:
    """The inverse of `_stable`."""
    found = []
    while len(polynomial) > 1:
        found.append(last := polynomial[-1])
        polynomial = ((polynomial - last * polynomial[::-1]) / (1 - last**2))[:-1]
    return np.asarray(np.arctanh(found[::-1]))

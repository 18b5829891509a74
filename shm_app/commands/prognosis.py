"""Fit or apply a model of the probability that a unit fails within a horizon."""

import argparse
import sys
from pathlib import Path

import numpy as np

from labeling.spreadsheets import write_csv
from models_engine import storage
from models_engine.errors import InputError
from models_engine.prognosis.fitting import fit_failure_model
from models_engine.prognosis.model import KINDS, FailureModel
from shm_app.progress import progress_bar
from shm_app.studies.prognosis.histories import read_history


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    fit = actions.add_parser("fit", help="learn from units that ran to failure")
    fit.add_argument("history", type=Path, help="columns unit, cycle and the features; or a C-MAPSS file")
    fit.add_argument("--horizon", type=int, required=True, metavar="W", help="predict failure within W cycles")
    fit.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    fit.add_argument("--model", choices=KINDS, default="light", help="lstm needs the lstm extra (default: light)")
    predict = actions.add_parser("predict", help="print CSV with a probability for each row")
    predict.add_argument("model", type=Path, help="a file written by fit")
    predict.add_argument("file", type=Path, help="laid out like the history")


def run(options: argparse.Namespace) -> None:
    if options.action == "fit":
        _fit(options.history, options.horizon, options.model, options.out)
    else:
        _predict(options.model, options.file)


def _fit(path: Path, horizon: int, kind: str, out: Path) -> None:
    if not out.parent.is_dir() or out.is_dir() or (out.exists() and out.samefile(path)):
        raise InputError(f"--out must name a file other than the history, in a folder that exists, not {out}.")
    history = read_history(path, path.name)
    with progress_bar("Fitting") as progress:
        model = fit_failure_model(history.units, history.features, horizon, kind, progress)
    out.write_bytes(storage.dump(model))
    before, after = model.since_new.before, model.since_new.after
    print(f"Wrote {out}, from {len(history.units)} units and {len(model.features)} features that vary.")
    print(f"On held-out units: F1 {after.f1:.3f}, Brier score {after.brier:.4f} ({before.brier:.4f} uncalibrated).")


def _predict(model_path: Path, path: Path) -> None:
    try:
        model = storage.load(FailureModel, model_path.read_bytes())
    except InputError as error:
        raise InputError(f"{model_path.name}: {error}") from None
    history = read_history(path, path.name, model.features)
    probabilities = np.empty(len(history.cycles))
    for unit, rows in zip(history.units, history.rows, strict=True):
        probabilities[rows] = model.probability(unit)
    cycles = history.cycles if (history.cycles % 1).any() else [int(cycle) for cycle in history.cycles]
    sys.stdout.buffer.write(write_csv({"unit": history.names, "cycle": cycles, "probability": probabilities}))

"""Learn an output from its inputs by kernel regression with manifold regularisation, and apply that to another file."""

import argparse
import sys
from pathlib import Path

import numpy as np

from labeling.reading import Table, read_table
from labeling.spreadsheets import write_csv
from models_engine.arrays import Floats
from models_engine.errors import InputError
from shm_app.progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    simulate = actions.add_parser("simulate", help="run freely, from TEST's inputs and its first outputs")
    predict = actions.add_parser("predict", help="predict one step ahead, from TEST's measured outputs")
    for action in (simulate, predict):
        action.add_argument("train", type=Path, help="the record to learn from: evenly spaced rows, oldest first")
        action.add_argument("test", type=Path, help="the record to apply it to")
        action.add_argument("--inputs", required=True, metavar="A,B", help="the input columns")
        action.add_argument("--output", required=True, metavar="Y", help="the output column")
        action.add_argument("--no-manifold", action="store_true", help="leave the manifold term out, to compare")
    simulate.add_argument("--warmup", type=int, default=0, metavar="N", help="outputs of TEST to start from")


def run(options: argparse.Namespace) -> None:
    from models_engine.regression.identification import identify  # --help need not wait for SciPy.

    names = [name.strip() for name in options.inputs.split(",") if name.strip()]
    if not names or len({name.strip().casefold() for name in (*names, options.output)}) <= len(names):
        raise InputError("Name at least one input, each only once, and not the output.")
    train, test = read_table(options.train), read_table(options.test)
    inputs, test_inputs = _inputs(train, names, options.train), _inputs(test, names, options.test)
    if options.action == "predict":
        given = test.numbers(options.output)
    elif 0 <= options.warmup <= len(test):
        given = test.numbers(options.output, first=options.warmup) if options.warmup else np.empty(0)
    else:
        raise InputError(f"--warmup must be between 0 and the {len(test)} rows of {options.test.name}.")

    with progress_bar("Fitting") as progress:
        system = identify(inputs, train.numbers(options.output), len(given), not options.no_manifold, progress)
    apply = system.predict if options.action == "predict" else system.simulate
    sys.stdout.buffer.write(write_csv({"predicted": apply(test_inputs, given)}))


def _inputs(table: Table, names: list[str], path: Path) -> Floats:
    inputs = np.column_stack([table.numbers(name) for name in names])
    for empty in np.flatnonzero(np.isnan(inputs).all(axis=0))[:1]:
        raise InputError(f"{path.name} has no value in the column “{names[empty]}”.")
    return inputs

"""Propose the next test runs, as CSV: runs in the gaps of a design, runs on its boundaries, or a safe ramp."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from labeling.reading import read_table
from labeling.spreadsheets import write_csv
from models_engine.errors import InputError
from models_engine.planning import ramps
from models_engine.planning.boundaries import Goal, explore_boundaries
from models_engine.planning.edges import Response
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.rules import Rule
from models_engine.planning.space import Plan, Space
from shm_app.studies.campaigns import tables

if TYPE_CHECKING:
    from labeling.reading import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    methods = parser.add_subparsers(dest="method", required=True)
    gaps = methods.add_parser("gaps", help="fill the largest holes of a design")
    boundary = methods.add_parser("boundary", help="add runs where the responses change sharply")
    safe = methods.add_parser("safe", help="propose the most informative ramp that is safe")
    for method in (gaps, boundary):
        add = method.add_argument
        add("file", type=Path, metavar="RUNS", help="a table with a row for each run so far")
        add("--factors", type=_names, required=True, metavar="A,B", help="a column of words is a nominal factor")
        add("--runs", type=int, required=True, metavar="N", help="how many runs to propose")
        add("--bounds", type=_bounds, default={}, metavar="A=LO:HI,…", help="default: the range of the runs so far")
        add("--nominal", type=_names, default=[], metavar="A,B", help="columns whose numbers are names of levels")
        add("--disallow", action="append", default=[], metavar="RULE", help='such as "A + B > 1 and C = wet"')
    add = boundary.add_argument
    add("--responses", type=_names, required=True, metavar="Y,Z")
    add("--goal", type=_goal, action="append", default=[], metavar="Y=min|max|VALUE", help="add runs toward it")
    add("--gaps", type=int, default=0, metavar="N", help="how many of the runs fill gaps")
    add = safe.add_argument
    add("file", type=Path, metavar="LOG", help="a table with a row for each point so far, oldest first")
    add("--inputs", type=_names, required=True, metavar="A,B")
    add("--output", required=True, metavar="Y")
    add("--safety", required=True, metavar="Z", help="a column that is safe at 0 or more, or within --limits")
    add("--limits", type=_limits, default=(0.0, None), metavar="LO:HI", help="the safe values of Z, such as :18")
    add("--bounds", type=_bounds, required=True, metavar="A=LO:HI,…")
    risk = safe.add_mutually_exclusive_group()
    risk.add_argument(
        "--alpha", type=float, default=ramps.DEFAULT_ALPHA, metavar="P", help="risk per ramp (%(default)s)"
    )
    risk.add_argument("--total-risk", type=float, metavar="P", help="the risk of all --ramps together")
    add("--ramps", type=int, metavar="N", help="the number of ramps that share --total-risk")
    add("--points", type=int, default=ramps.DEFAULT_POINTS, help="points in the ramp (%(default)s)")
    add("--lags", type=int, help="earlier values of each input to model (default: found from the log)")
    add("--output-lags", type=int, default=0, metavar="LAGS", help="earlier outputs to model (%(default)s)")
    add("--criterion", choices=ramps.CRITERIA, default=ramps.CRITERIA[0], help="of the covariance (%(default)s)")
    for method in (gaps, boundary, safe):
        method.add_argument("--seed", type=_seed, default=0, help="another seed gives another proposal")


def run(options: argparse.Namespace) -> None:
    table = read_table(options.file)
    {"gaps": _gaps, "boundary": _boundary, "safe": _safe}[options.method](table, options)


def _gaps(table: "Table", options: argparse.Namespace) -> None:
    space = _space(table, options, [])
    _print_plan(space, fill_gaps(space, tables.runs(table, space.factors), options.runs, options.seed))


def _boundary(table: "Table", options: argparse.Namespace) -> None:
    space = _space(table, options, options.responses)
    responses = []
    for name in options.responses:
        column = tables.factor(table, name, None, tables.among(name, options.nominal) is not None)
        responses.append(Response(name, tables.values(table, column), bool(column.levels)))
    goals = [Goal(tables.among(name, options.responses) or name, target) for name, target in options.goal]
    runs = tables.runs(table, space.factors)
    plan = explore_boundaries(space, runs, responses, options.runs, goals=goals, gaps=options.gaps, seed=options.seed)
    for screening in plan.screenings:
        used, unused = (", ".join(np.array(options.factors)[mask]) for mask in (screening.used, ~screening.used))
        print(f"{screening.response} depends on {used}. Screened out: {unused or 'none'}.", file=sys.stderr)
    if set(plan.reasons) <= {"gap", "repeat"} and options.gaps < options.runs:
        print("No boundary was found, so the runs fill gaps.", file=sys.stderr)
    _print_plan(space, plan)


def _safe(table: "Table", options: argparse.Namespace) -> None:
    from models_engine.planning.safe import SafePlanner

    tables.check_distinct([*options.inputs, options.output])
    bounds = _matched(options.bounds, options.inputs)
    if missing := [name for name in options.inputs if name not in bounds]:
        raise InputError(f"--bounds lacks {missing[0]}. Write it as {missing[0]}=LOW:HIGH.")
    if (options.total_risk is None) != (options.ramps is None):
        raise InputError("--total-risk and --ramps go together.")
    alpha = options.alpha if options.ramps is None else ramps.alpha_for(options.total_risk, options.ramps)
    inputs = tuple(tables.factor(table, name, bounds[name]) for name in options.inputs)
    settings = ramps.RampSettings(inputs, alpha, options.points, options.lags, options.output_lags, options.criterion)
    safety = ramps.margin(table.numbers(options.safety), *options.limits)
    log = ramps.Log(tables.runs(table, inputs), table.numbers(options.output), safety)
    if np.isnan(log.output[-1]) and np.isnan(log.safety[-1]):
        raise InputError(f"Row {table.rows[-1]} has no measurement. The log must end on the last point that was run.")
    ramp = SafePlanner(settings, log).propose(options.seed)
    print(
        f"The risk that this ramp is unsafe is {ramps.percent(ramp.risk)} ({100 * alpha:.3g}% allowed).",
        file=sys.stderr,
    )
    if not ramp.headroom:
        print("It is the safest ramp from here, and that risk leaves no room for errors in the model.", file=sys.stderr)
    sys.stdout.buffer.write(write_csv(tables.columns(inputs, ramp.points)))


def _space(table: "Table", options: argparse.Namespace, responses: list[str]) -> Space:
    tables.check_distinct(options.factors + responses)
    bounds = _matched(options.bounds, options.factors)
    nominal = _matched(dict.fromkeys(options.nominal, (0.0, 0.0)), options.factors + responses)
    factors = [tables.factor(table, name, bounds.get(name), name in nominal) for name in options.factors]
    for factor in factors:
        if factor.levels:
            print(f"{factor.name} has the levels {', '.join(map(repr, factor.levels))}.", file=sys.stderr)
        elif factor.low == factor.high and factor.name not in bounds:
            print(f"{factor.name} stays at {factor.low:g}, its only value. --bounds lets it vary.", file=sys.stderr)
    return Space(factors, [Rule(text, factors) for text in options.disallow])


def _print_plan(space: Space, plan: Plan) -> None:
    columns = tables.columns(space.factors, plan.runs)
    sys.stdout.buffer.write(write_csv(tables.with_column(columns, "reason", plan.reasons)))


def _matched(settings: dict[str, tuple[float, float]], names: list[str]) -> dict[str, tuple[float, float]]:
    """The settings under the spelling of `names`."""
    if strangers := [name for name in settings if tables.among(name, names) is None]:
        raise InputError(f"{strangers[0]} is not one of {', '.join(names)}.")
    return {tables.among(name, names) or name: setting for name, setting in settings.items()}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _bounds(text: str) -> dict[str, tuple[float, float]]:
    bounds = {}
    for entry in _names(text):
        name, _, limits = entry.rpartition("=")
        low, high = _limits(limits)
        if not name or low is None or high is None:
            raise argparse.ArgumentTypeError(f"write {entry!r} as NAME=LOW:HIGH")
        bounds[name.strip()] = low, high
    return bounds


def _limits(text: str) -> tuple[float | None, float | None]:
    try:
        low, high = (float(part) if part.strip() else None for part in text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} as LOW:HIGH, with decimal points") from None
    return low, high


def _goal(text: str) -> tuple[str, float]:
    name, _, aim = text.rpartition("=")
    try:
        return name.strip(), tables.target(aim)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number of 0 or more")
    return int(text)

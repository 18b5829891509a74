"""Play a labeled file through the app's learner, answering its queries from the file, to see what a budget buys."""

import argparse
import json
import re
import sys
from fractions import Fraction
from pathlib import Path

from models_engine.errors import InputError
from models_engine.learning import MODELS, STRATEGIES
from shm_app.commands.file_options import add_file_options, file_options
from shm_app.progress import progress_bar
from shm_app.replays.history import History, read_history
from shm_app.replays.trials import Setting, Trial, alternatives, by_method, summary, try_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="records with a label column, in any format that `shm import` reads")
    parser.add_argument("--budget", type=_budget, default="2%", help="labels per 100 records (default: 2%%)")
    parser.add_argument("--model", choices=MODELS, default="auto")
    parser.add_argument("--strategy", choices=STRATEGIES, default="auto")
    parser.add_argument("--alone", action="store_true", help="do not compare with other budgets and strategies")
    parser.add_argument("--json", action="store_true", help="print JSON, with every record's state on arrival")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page with plots")
    add_file_options(parser)


def _budget(text: str) -> Fraction:
    written = re.fullmatch(r"\s*(\d{0,3}[.,]?\d{1,6})\s*%?\s*", text, re.ASCII)
    if not written or not 0 < (percent := Fraction(written[1].replace(",", "."))) <= 100:
        raise argparse.ArgumentTypeError("give a percentage above 0 and up to 100, such as 2%")
    return percent / 100


def run(options: argparse.Namespace) -> None:
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError("The report's name must end in .html.")
    history = read_history(options.file, file_options(options))
    for note in history.notes:
        print(note, file=sys.stderr)
    chosen = Setting(options.model, options.strategy, options.budget)
    with progress_bar("Replaying") as progress:
        trials = try_all(history, [chosen] if options.alone else alternatives(chosen), progress)
    print(_as_json(history, trials) if options.json else _as_text(history, trials))
    if options.report:
        from shm_app.replays.report import render

        options.report.write_text(render(history, trials), encoding="utf-8")


def _as_text(history: History, trials: list[Trial]) -> str:
    methods = by_method(trials)
    budgets = "".join(f"{trial.setting.percent:>15g}%" for trial in next(iter(methods.values())))
    lines = [summary(history, trials[0]), "", f"{'Error (labels asked)':26}{budgets}"]
    for method, own in methods.items():
        lines.append(f"{method:26}" + "".join(f"{t.error:.3f} ({len(t.replay.queries):,})".rjust(16) for t in own))
    return "\n".join(lines)


def _as_json(history: History, trials: list[Trial]) -> str:
    def figures(trial: Trial) -> dict[str, object]:
        setting = {"model": trial.setting.model, "strategy": trial.setting.strategy, "budget": trial.setting.percent}
        return setting | {"labels": len(trial.replay.queries), "error": trial.error, "accuracy": trial.accuracy}

    played, names = trials[0].replay, [None, *history.states]
    details = {
        "records": len(history.truth),
        "comparison": [figures(trial) for trial in trials],
        "queries": [vars(query) for query in played.queries],
        "states": [names[state] for state in played.scores.states],
    }
    return json.dumps(figures(trials[0]) | details)

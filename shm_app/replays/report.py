"""A replay as one HTML file that opens offline."""

from html import escape
from typing import Any

import numpy as np
from plotly import io

from models_engine.calibration import reliability
from models_engine.learning.replay import BATCH
from shm_app.replays.history import History
from shm_app.replays.trials import Trial, by_method, summary

MOST_POINTS = 5000
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1f2937 }}
table {{ border-collapse: collapse }} th, td {{ padding: .3rem 1rem; border-bottom: 1px solid #d1d5db }}
th:first-child {{ text-align: left }} td {{ text-align: right }}
</style>
<main><h1>{title}</h1><p>{summary}</p>
<h2>What budget do I need?</h2>
<p>Choose the budget beyond which the error stops falling. Labels actually asked for are in brackets.</p>
{budgets}{table}
<h2>States and queries over time</h2>
<p>Wherever the two lines part, the model was wrong on arrival.</p>{timeline}
<h2>Are the probabilities honest?</h2>
<p>On the diagonal, the model is right as often as it says.</p>{honesty}</main></html>
"""

Trace = dict[str, Any]


def render(history: History, trials: list[Trial]) -> str:
    """The first trial is the chosen one."""
    chosen = trials[0]
    names = [escape(name, quote=False) for name in history.states]
    states = {"tickvals": list(range(1, len(names) + 1)), "ticktext": names}
    return PAGE.format(
        title=escape(f"Replay of {history.name}"),
        summary=escape(summary(history, chosen)),
        budgets=_plot(_errors(trials), "Budget (labels per 100 records)", "Error", {"rangemode": "tozero"}, first=True),
        table=_table(trials),
        timeline=_plot(_timeline(history, chosen), "Record", "", states),
        honesty=_plot(_honesty(history, chosen), "Probability given", "Share right", {"range": [0, 1.05]}),
    )


def _plot(traces: list[Trace], across: str, up: str, axis: Trace, first: bool = False) -> str:
    layout = {
        "xaxis": {"title": {"text": across}, "zeroline": False},
        "yaxis": {"title": {"text": up}, "automargin": True, **axis},
        "colorway": COLOURS,
        "margin": {"t": 20},
    }
    config = {"displaylogo": False, "showSendToCloud": False}
    options = {"full_html": False, "include_plotlyjs": first, "validate": False, "default_height": "380px"}
    return str(io.to_html({"data": traces, "layout": layout}, config, **options))


def _errors(trials: list[Trial]) -> list[Trace]:
    return [
        {"name": method, "x": [trial.setting.percent for trial in own], "y": [trial.error for trial in own]}
        for method, own in by_method(trials).items()
    ]


def _table(trials: list[Trial]) -> str:
    methods = by_method(trials)
    head = "".join(f"<th>{trial.setting.percent:g}%</th>" for trial in next(iter(methods.values())))
    rows = [
        f"<tr><th>{method}</th>" + "".join(f"<td>{t.error:.3f} ({len(t.replay.queries):,})</td>" for t in own) + "</tr>"
        for method, own in methods.items()
    ]
    return f"<table><tr><th>Error at a budget of</th>{head}</tr>{''.join(rows)}</table>"


def _timeline(history: History, trial: Trial) -> list[Trace]:
    def trace(name: str, rows: Any, states: Any, **style: Any) -> Trace:
        rows = rows[states[rows] > 0]
        rows = rows[:: 1 + len(rows) // MOST_POINTS]
        return {"name": name, "x": (rows + 1).tolist(), "y": states[rows].tolist(), "mode": "lines", **style}

    every, asked = np.arange(len(history.truth)), np.array([query.row for query in trial.replay.queries], dtype=int)
    return [
        trace("True state", every, history.truth, line={"shape": "hv", "width": 7, "color": "#d1d5db"}),
        trace("Model", every, trial.replay.scores.states, line={"shape": "hv", "width": 1.5, "color": COLOURS[0]}),
        trace("Query", asked, history.truth, mode="markers", marker={"size": 8, "color": COLOURS[-1]}),
    ]


def _honesty(history: History, trial: Trial) -> list[Trace]:
    scores = trial.replay.scores
    judged = (history.truth > 0) & (scores.states > 0) & (np.arange(len(history.truth)) >= BATCH)
    bins = reliability(scores.probabilities[judged], (scores.states == history.truth)[judged])
    counts = [f"{count:,} records" for count in bins.counts]
    return [
        {"name": "Model", "x": bins.predicted.tolist(), "y": bins.observed.tolist(), "text": counts},
        {"name": "Honest", "x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"dash": "dot", "color": "#6b7280"}},
    ]

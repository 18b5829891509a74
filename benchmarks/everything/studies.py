"""What works on tables: replay, baselines, prognosis, and test plans."""

import numpy as np
import polars as pl
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits
from urllib3 import encode_multipart_formdata

from benchmarks.timing import open_page
from models_engine.planning.boundaries import explore_boundaries
from models_engine.planning.edges import Response
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.ramps import Log, RampSettings
from models_engine.planning.safe import SafePlanner
from models_engine.planning.space import Factor, Space
from models_engine.prognosis.fitting import fit_failure_model
from models_engine.prognosis.units import Unit
from models_engine.regression.identification import identify
from tests.processes import wait_until

HOME = "structures/other-0"


def tables(rows):
    """Simulated files of about so many rows."""
    random = np.random.default_rng(7)
    a, b, noise = random.uniform(size=(3, rows))
    cycle, state = np.arange(rows) % 50 + 1, np.arange(rows) // 40 % 3
    walk = 0.5 + 0.1 * np.sin(np.arange(rows)[:, None] / [7, 11])
    sag = lfilter([0.3], [1, -0.7], walk.sum(axis=1) - 1) + 0.01 * noise
    columns = {
        "labeled": {"a": a + state, "b": b - state, "label": np.char.add("state ", state.astype(str))},
        "dynamic": {"a": a, "y": np.tanh(lfilter([0.5], [1, -0.6], a - 0.5)) + 0.01 * noise},
        "fleet": {"unit": np.arange(rows) // 50, "cycle": cycle, "a": a + (cycle / 30) ** 2, "b": b},
        "runs": {"a": a, "b": b, "y": (a + b > 1) + 0.05 * noise},
        "log": {"a": walk[:, 0], "b": walk[:, 1], "y": sag, "z": 1 - sag},
    }
    return {name: pl.DataFrame(table) for name, table in columns.items()}


def upload(site, path, field, table, **fields):
    body, kind = encode_multipart_formdata({field: ("table.csv", table.write_csv()), **fields})
    reply = site.admin.call("POST", path, body, Content_Type=kind)
    assert reply.status < 300, reply.body
    return reply.json()


def commands(site, files, timer):
    paths = {name: site.folder / f"{name}.csv" for name in files} | {"model": site.folder / "fleet.model"}
    for name, table in files.items():
        table.write_csv(paths[name])
    lines = {
        "replay": "replay {labeled} --budget 2%",
        "baseline simulate": "baseline simulate {dynamic} {dynamic} --inputs a --output y --warmup 10",
        "prognosis fit": "prognosis fit {fleet} --horizon 10 --out {model}",
        "prognosis predict": "prognosis predict {model} {fleet}",
        "plan gaps": "plan gaps {runs} --factors a,b --runs 20",
        "plan boundary": "plan boundary {runs} --factors a,b --responses y --runs 20",
        "plan safe": "plan safe {log} --inputs a,b --output y --safety z --bounds a=0:1,b=0:1",
    }
    for name, line in lines.items():
        words = [word.format(**paths) for word in line.split()]
        timer(f"command: {name}", lambda words=words: site.shm(*words), 1, "records")


def over_rest(site, page, files, timer):
    admin = site.admin

    def fit():
        path = f"{HOME}/prognoses/{upload(site, f'{HOME}/prognoses/', 'history', files['fleet'], horizon='10')['id']}/"
        wait_until(lambda: admin.get(path).get("after"), "the prognosis")

    def plan(path, wanted):
        round_path = f"{path}rounds/{admin.post(f'{path}rounds/', wanted)['number']}/"
        wait_until(lambda: admin.get(round_path)["status"] != "planning", "the round")
        assert admin.get(round_path)["status"] == "proposed"

    timer("REST: fit a prognosis", fit, 1, "records")
    columns = {"factors": [{"name": name, "low": 0, "high": 1} for name in "ab"], "responses": [{"name": "y"}]}
    pages = {"prognosis": (f"/{HOME}/prognosis/", "[data-reliability] .point")}
    for kind, file, more in (("gaps", "runs", {}), ("boundary", "runs", {}), ("safe", "log", {"indicator": "z"})):
        setup = {"name": kind, "kind": kind, **columns} | ({"safety": more} if more else {})
        path = f"{HOME}/campaigns/{admin.post(f'{HOME}/campaigns/', setup)['id']}/"
        upload(site, f"{path}results/", "file", files[file])
        wanted = {} if more else {"runs": 20}
        timer(f"REST: plan {kind}", lambda path=path, wanted=wanted: plan(path, wanted), 1, "records")
        pages[f"{kind} campaign"] = f"/{path}", "#map .point"
    for name, (path, drawn) in pages.items():
        timer(f"page: {name}", lambda path=path, drawn=drawn: open_page(page, path, drawn), 3, "records")
    page.goto("about:blank")


def in_python(files, timer):
    dynamic, fleet, runs, log = (files[name].to_numpy() for name in ("dynamic", "fleet", "runs", "log"))
    space = Space([Factor("a", 0, 1), Factor("b", 0, 1)])
    units = [Unit(rows[:, 1], rows[:, 2:]) for rows in np.split(fleet, len(fleet) // 50)]
    calls = {
        "identify a system": lambda: identify(dynamic[:, :1], dynamic[:, 1]),
        "fit a prognosis": lambda: fit_failure_model(units, ["a", "b"], 10),
        "plan gaps": lambda: fill_gaps(space, runs[:, :2], 20),
        "plan boundary": lambda: explore_boundaries(space, runs[:, :2], [Response("y", runs[:, 2])], 20),
        "plan safe": lambda: SafePlanner(RampSettings(space.factors), Log(log[:, :2], *log[:, 2:].T)).propose(),
    }
    with threadpool_limits(1):
        for name, call in calls.items():
            timer(f"Python: {name}", call, 1, "records")


def measure(site, page, rows, timer):
    files = tables(rows)
    commands(site, files, timer)
    over_rest(site, page, files, timer)
    in_python(files, timer)

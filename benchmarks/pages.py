"""The engineer's pages on a long history: python -m benchmarks.pages [--records 1000000] [--features 5] [--shuffled]

A simulated bridge, a record a minute, is imported into an embedded server beside 999 small streams. Each request that
a page makes is timed over HTTP. Then headless Chromium answers queries by key, and the time from each key press to
the painted frame is taken in the page: first the frame with the next record's time series and all its panels, then
the one that adds its feature-space plot. Exits non-zero if a median misses its target.
"""

import argparse
import statistics
import sys
import time
from datetime import datetime, timedelta
from urllib.parse import urlencode

import numpy as np
import polars as pl

from benchmarks.timing import signed_in_page
from models_engine.simulation import FEATURES, simulate_bridge
from tests.deployments import Embedded

DATA_TARGET, KEY_TARGET = 200, 150
REPEATS, ANSWERS, LABEL_EVERY = 7, 30, 997
ORIGIN = datetime(2023, 1, 1)  # noqa: DTZ001 (the stream's own clock)

WATCH_KEYS = """() => {
  window.lags = { series: [], all: [] };
  const options = { attributeFilter: ["data-record"] };
  let pressed;
  document.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  const note = (list) => list.push(performance.now() - pressed);
  const watch = (id, then) => new MutationObserver(then).observe(document.getElementById(id), options);
  watch("series", () => note(lags.series)); // which is marked once it has been painted
  watch("work", () => requestAnimationFrame(() => setTimeout(() => note(lags.all))));
}"""


def history(count, features, shuffled):
    """The bridge's four months again and again, each time with fresh noise. Further features are noise alone."""
    random = np.random.default_rng(0)
    runs = [simulate_bridge(seed=seed) for seed in range(count // 2880 + 1)]
    order = random.permutation(count) if shuffled else np.arange(count)
    values, states = (np.concatenate([getattr(run, part) for run in runs])[order] for part in ("values", "states"))
    columns = dict(zip(FEATURES, values.T, strict=True))
    columns |= {f"noise{number}": random.normal(size=count) for number in range(len(FEATURES), features)}
    times = np.datetime64(ORIGIN, "us") + np.arange(count) * np.timedelta64(1, "m")
    labels = np.where(np.arange(count) % min(LABEL_EVERY, count // 100 + 1) == 0, states, "")
    return pl.DataFrame({"time": times, **columns, "label": labels}), states


def period(first, count):
    start, end = (ORIGIN + timedelta(minutes=minutes) for minutes in (first, first + count))
    return {"from": start.isoformat(), "to": end.isoformat()}


def requests(count, record):
    def of(what, **query):
        return f"streams/bridge/{what}/?{urlencode(query, doseq=True)}"

    plotted = {"feature": list(FEATURES)}
    zooms = [size for size in (500_000, 100_000, 21_000, 19_000, 1000) if size < 2 * count // 3]
    tables = {
        "newest first": {"descending": True},
        "page 40": {"descending": True, "offset": 975},
        "by a feature": {"sort": "values.f2"},
        "by a feature, page 10": {"sort": "values.f2", "offset": 225},
        "by novelty": {"sort": "novelty", "descending": True},
        "by probability": {"sort": "probability", "descending": True},
        "a state, by a feature": {"state": "damage", "sort": "values.f3", "descending": True},
        "unfamiliar only": {"unfamiliar": True},
        "labeled, by a feature": {"labeled": True, "sort": "values.f1"},
        "a period and a state, by a feature": {**period(count // 3, count // 2), "state": "frost", "sort": "values.f4"},
    }
    return {
        "overview": "overview/",
        "history: figures": "overview/?stream=bridge",
        "history: all": of("history", **plotted),
        **{f"history: {size:,} records": of("history", **plotted, **period(count // 3, size)) for size in zooms},
        **{f"table: {name}": of("table", **query) for name, query in tables.items()},
        "labeling: a record": of(f"records/{record}/context"),
        "labeling: widest view": of(f"records/{record}/context", reach=1000),
        "labeling: what it changed": of(f"records/{record}/surroundings"),
        "model": of("model"),
    }


def time_request(client, path):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        reply = client.call("GET", path)
        times.append(1000 * (time.perf_counter() - start))
        assert reply.status == 200, reply.body
    return times


def time_keys(site, states):
    """Answers truthfully, after a second's thought."""
    with signed_in_page(site) as page:
        page.goto("/streams/bridge/label/")
        page.wait_for_selector("#work[data-record]")
        page.evaluate(WATCH_KEYS)
        for answered in range(1, ANSWERS + 1):
            minute = (datetime.fromisoformat(page.inner_text("#subject time")) - ORIGIN) // timedelta(minutes=1)
            key = page.get_attribute(f".answer[title='{states[minute]}']", "aria-keyshortcuts")
            time.sleep(1)
            page.keyboard.press(key)
            while page.evaluate("lags.all.length") < answered:
                time.sleep(0.3)
        return page.evaluate("lags")


def fill(site, table, streams):
    print("Importing…", file=sys.stderr)
    features = [name for name in table.columns if name not in ("time", "label")]
    # This strategy asks whenever there is budget, so there is always a next record.
    site.add_stream("bridge", features, strategy="alternating")
    table.write_parquet(site.folder / "bridge.parquet")
    site.shm("import", site.folder / "bridge.parquet", "--stream", "bridge")
    few = [{"time": period(row, 0)["from"], "values": {"f1": row % 7}} for row in range(100)]
    few[0]["label"] = "normal"
    for number in range(1, streams):
        site.admin.post("streams/", {"slug": f"small-{number}", "features": ["f1"], "structure": f"s-{number // 10}"})
        site.admin.post(f"streams/small-{number}/records/", few)
    site.settle(1800)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--features", type=int, default=len(FEATURES))
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--shuffled", action="store_true", help="the states follow no order in time")
    options = parser.parse_args()
    table, states = history(options.records, options.features, options.shuffled)
    with Embedded() as site:
        fill(site, table, options.streams)
        middle = urlencode(period(options.records // 2, 1))
        record = site.admin.get(f"streams/bridge/records/?{middle}")["results"][0]["id"]
        paths = requests(options.records, record)
        results = [(name, time_request(site.admin, path), DATA_TARGET) for name, path in paths.items()]
        lags = time_keys(site, states)
        results.append(("key press to next record drawn", lags["series"], KEY_TARGET))
        results.append(("key press to its feature-space plot drawn too", lags["all"], DATA_TARGET))
    print(f"{options.records:,} records of {table.width - 2} features, {options.streams:,} streams\n")
    print("| | Median, ms | Slowest, ms | Target, ms |\n|---|--:|--:|--:|")
    for name, times, target in results:
        print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} | {target} |")
    if missed := [name for name, times, target in results if statistics.median(times) >= target]:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()

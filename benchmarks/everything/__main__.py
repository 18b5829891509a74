"""Every feature through every interface, at a usual size and at ten times that: python -m benchmarks.everything

Each column after the first multiplies one of records, features, states, labels and streams by ten. A cell is the median
in milliseconds. `*` marks one that is over three times the usual although its job is no larger, or over twenty times
although its job is ten times as large. All data is simulated.
"""

import argparse
import statistics
from dataclasses import replace

from benchmarks.everything import streams, studies
from benchmarks.signals import Size
from benchmarks.timing import Timer, signed_in_page
from tests.deployments import Cluster, Embedded

DEPLOYMENTS = {"sqlite": Embedded, "postgresql": Cluster}


def report(title, timers):
    print(f"\n{title:44}", *(f"{name if name == 'usual' else '10x ' + name:>13}" for name in timers))
    for name, (usual, grows_with) in timers["usual"].results.items():
        cells = []
        for size, timer in timers.items():
            took, allowed = statistics.median(timer.results[name][0]), 20 if size in grows_with else 3
            cells.append(f"{took:12,.1f}{'*' if took > allowed * statistics.median(usual) else ' '}")
        print(f"{name:44}", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=DEPLOYMENTS)
    parser.add_argument("--records", type=int, default=Size.records, help="the usual number, from 10,000")
    options = parser.parse_args()
    usual = Size(options.records)
    sizes = {"usual": usual} | {name: replace(usual, **{name: 10 * count}) for name, count in vars(usual).items()}
    for database in [options.only] if options.only else DEPLOYMENTS:
        with DEPLOYMENTS[database]() as site, signed_in_page(site) as page:
            timers = {name: Timer() for name in sizes}
            for name, size in sizes.items():
                streams.measure(site, page, name, size, timers[name])
            report(database, timers)
            timers = {"usual": Timer(), "records": Timer()}
            for timer, rows in zip(timers.values(), (400, 4000), strict=True):
                studies.measure(site, page, rows, timer)
            report(f"{database}: studies and files", timers)


main()

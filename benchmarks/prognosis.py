"""Prognosis on C-MAPSS FD001: python -m benchmarks.prognosis [light] [lstm]

The data is read from the folder that SHM_REAL_DATA names. The horizon is 30 cycles, and test cycles after the 50th
are scored, as in the source. Shorter histories, and units whose beginning is unknown, are reported beside them.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from models_engine.prognosis.fitting import fit_failure_model
from models_engine.prognosis.model import KINDS, Quality
from shm_app.studies.prognosis.histories import read_history

HORIZON = 30


def main(kinds):
    folder = Path(os.environ["SHM_REAL_DATA"], "prognosis")
    train, left = read_history(folder / "train_FD001.txt", "train"), np.loadtxt(folder / "RUL_FD001.txt")
    for kind in kinds:
        began = time.perf_counter()
        model = fit_failure_model(train.units, train.features, HORIZON, kind)
        print(f"{kind}: fitted in {time.perf_counter() - began:.1f} s")
        units = read_history(folder / "test_FD001.txt", "test", model.features).units
        fails = np.concatenate([unit.remaining + more <= HORIZON for unit, more in zip(units, left, strict=True)])
        late = np.concatenate([unit.cycles > 50 for unit in units])
        for title, since_new, calibrated, rows in (
            ("before Platt scaling", True, False, late),
            ("after Platt scaling", True, True, late),
            ("beginning unknown", False, True, late),
            ("cycles 1 to 50", True, True, ~late),
        ):
            said = np.concatenate([model.probability(replace(u, since_new=since_new), calibrated) for u in units])[rows]
            quality = Quality.of(said, fails[rows])
            print(
                f"  {title:21} {len(said)} windows, {fails[rows].sum():3} positive, "
                f"{(said[~fails[rows]] >= 0.5).sum():3} false alarms: F1 {quality.f1:.3f}, "
                f"Brier {quality.brier:.4f}, calibration error {quality.calibration_error:.4f}"
            )


if __name__ == "__main__":
    if set(sys.argv[1:]) - set(KINDS):
        sys.exit(__doc__)
    if "SHM_REAL_DATA" in os.environ:
        main(sys.argv[1:] or KINDS)
    else:
        print("Skipped, because SHM_REAL_DATA is not set.")

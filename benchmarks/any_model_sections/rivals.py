"""The kernel Stein test on the same draws, and the sampling that rank calibration needs.

The Stein test is given the draws whitened by the true covariance, which a user would not know.
"""

import time
from functools import cache

import numpy as np
from common import print_table
from support.autoregressive import autoregressive_scores
from support.seeds import rng_for
from support.stein import stein_p_value
from support.zoo import pools
from support.zoo.models import model_of

import closedform as cf
from any_model_sections.trials import (
    NO_FAULT,
    Trial,
    bisection,
    checked,
    count,
    grouped,
    recorded,
    share,
    smallest_caught,
    usually_caught,
)
from closedform.validation.core.defaults import DRAWS_PER_FIT, FITS

ALPHA = 0.01
DIMENSIONS = {"normal-5": 5, "normal-25": 25}
RUNS, DRAWS = 15, 1000
AUTOCORRELATION, CORRELATION = 0.5, 0.5
SEARCHES = {
    "shift": {"low": 0.03, "high": 0.3, "steps": 5},
    "spread": {"low": 0.025, "high": 0.8, "steps": 5},
}
SQUARED_WIDTHS = {"shift": 1.0, "spread": 0.05, NO_FAULT: 0.05}
"""The kernel's c², divided by the dimension, and tuned to each fault.

In trials of 4 × 250 draws, the power on shifts was the same from 0.2 to 8. On spreads it was about
the same from 0.01 to 0.2, and fell above that.
"""
CALIBRATION = "calibration"
CALIBRATED = ("poisson-4", "robust")
CHECK_LENGTHS = (100, 140, 200, 280, 400, 560, 800, 1100, 1600, 2200, 3200, 4500)


def plan():
    return [Trial(name, 0, CALIBRATION) for name in CALIBRATED] + [
        Trial(name, run, fault)
        for name in DIMENSIONS
        for fault in (*SEARCHES, NO_FAULT)
        for run in range(RUNS)
    ]


def perform(trial, show=None):
    return (beside_calibration if trial.fault == CALIBRATION else beside_stein)(trial, show)


@cache
def correlated_normal(dimension):
    """A root of the covariance, and the case."""
    lags = np.abs(np.subtract.outer(np.arange(dimension), np.arange(dimension)))
    covariance = CORRELATION**lags
    precision = np.linalg.inv(covariance)

    def log_density(x):
        return -0.5 * np.sum(x @ precision * x, axis=-1)

    case = cf.from_log_density(log_density, shapes={"x": (dimension,)}, vectorized=True)
    return np.linalg.cholesky(covariance), case


def beside_stein(trial, show):
    dimension, rng = DIMENSIONS[trial.model], rng_for("rivals", trial)
    root, case = correlated_normal(dimension)
    scores = autoregressive_scores(rng, (pools.CHAINS, dimension, DRAWS), AUTOCORRELATION)
    right = scores.transpose(0, 2, 1)
    # Along this unit vector of the whitened space, one element moves and the others follow.
    direction = root[rng.integers(dimension)]

    def whitened(size):
        change = size if trial.fault == "shift" else size * (right @ direction)
        return right + np.multiply.outer(change, direction)

    def ours(size):
        return checked({"x": whitened(size) @ root.T}, case, show, alpha=ALPHA) | {"test": "check"}

    def stein(size):
        began, points = time.perf_counter(), whitened(size)
        squared_width = SQUARED_WIDTHS[trial.fault] * dimension
        p_value = stein_p_value(points, -points, rng_for("signs", trial), squared_width)
        verdict, seconds = "fail" if p_value <= ALPHA else "pass", time.perf_counter() - began
        return {"test": "Stein", "verdict": verdict, "p_value": p_value, "seconds": seconds}

    if trial.fault == NO_FAULT:
        return [ours(0.0), stein(0.0)]
    return [record for test in (ours, stein) for record in bisection(test, **SEARCHES[trial.fault])]


def beside_calibration(trial, show):
    """Check longer and longer runs, until one passes with the calibration's resolutions."""
    model, seed = model_of(trial.model), int(rng_for("rivals", trial).integers(2**31))
    ranks = recorded(lambda: cf.calibrate(model, seed=seed, jobs=1, progress=False), show)
    records = [ranks | {"test": "ranks", "draws": FITS * DRAWS_PER_FIT}]
    for draws in CHECK_LENGTHS if ranks["resolution"] else ():
        record = checked(pools.cut(pools.right_pool(trial.model), 0, draws), model, show)
        is_as_fine = record["verdict"] == "pass" and all(
            record[key] <= ranks[key] for key in ("resolution", "spread_resolution")
        )
        records.append(record | {"test": "check", "draws": pools.CHAINS * draws})
        if is_as_fine:
            break
    return records


def tables(records):
    stein_rows, level_rows, calibration_rows = [], [], []
    for (model, fault), group in grouped(records, "model", "fault").items():
        if fault == CALIBRATION:
            ranks, check = group[0], group[-1]
            ratio = f"{ranks['draws'] / check['draws']:,.0f}"
            calibration_rows.append([model, *cost(ranks), *cost(check), ratio])
            continue
        ours, stein = ([r for r in group if r["test"] == test] for test in ("check", "Stein"))
        if fault == NO_FAULT:
            level_rows.append([model, share(ours, "fail"), share(stein, "fail")])
        else:
            stein_rows.append([model, fault, *comparison(ours, stein), count(ours, "crash")])
    headings = ["Model", "Fault", "Runs", "Check", "Stein", "Ratio"]
    headings += ["Check's power at Stein's size", "Stein's power there", "Crashes"]
    print_table(f"The smallest fault caught 8 times in 10, alpha {ALPHA}", headings, stein_rows)
    print_table("False alarms", ["Model", "Check", "Stein"], level_rows)
    each = ["Verdict", "Shift", "Spread"]
    headings = ["Model", "Calibration's draws", *each, "Check's draws", *each, "Ratio of draws"]
    print_table("Draws for the same resolution, without warm-up", headings, calibration_rows)


def comparison(ours, stein):
    our_size, their_size = usually_caught(ours), usually_caught(stein)
    powers = [np.mean(smallest_caught(records) <= their_size) for records in (ours, stein)]
    return [
        len(grouped(ours, "run")),
        *(f"{our_size:.3f}", f"{their_size:.3f}", f"{our_size / their_size:.2f}"),
        *(f"{power:.0%}" if np.isfinite(their_size) else "" for power in powers),
    ]


def cost(record):
    sizes = (record["resolution"], record["spread_resolution"])
    return [f"{record['draws']:,}", record["verdict"], *(f"{s:.3f}" if s else "" for s in sizes)]

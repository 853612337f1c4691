"""closedform beside the usual checks, on the same draws. Alpha is 0.01 throughout."""

from functools import partial
from itertools import islice

import numpy as np
from common import on_all_cores, print_table
from methods import METHODS
from support.chains import KINDS, nuts
from support.faults import FAULTS
from support.seeds import rng_for

from closedform.analytic.arrays import Array

ALPHA = 0.01
RUNS, NULL_RUNS, LEVEL_RUNS = 300, 1000, 5000
NULL_KINDS = ["NUTS", "Metropolis, tuned", "Metropolis, steps too small"]


def alarms(kind: str) -> Array:
    runs = islice(KINDS[kind](rng_for("power", kind)), NULL_RUNS)
    return np.mean([[method(run) < ALPHA for method in METHODS.values()] for run in runs], axis=0)


def honest_level() -> float:
    """The level at which plain KS rejects right NUTS draws with probability ALPHA."""
    runs = islice(nuts(rng_for("power", "level")), LEVEL_RUNS)
    return float(np.quantile([METHODS["Plain KS"](run) for run in runs], ALPHA))


def power(fault: str, level: float) -> Array:
    """Of each method (rows) at each size of the fault (columns). Plain KS is also at `level`."""
    apply, sizes = FAULTS[fault]
    caught = []
    for run in islice(nuts(rng_for("power", fault)), RUNS):
        broken = [apply(run, size) for size in sizes]
        p_values = np.array([[method(one) for one in broken] for method in METHODS.values()])
        caught.append(np.insert(p_values < ALPHA, 1, p_values[0] < level, axis=0))
    return np.mean(caught, axis=0)


def smallest_caught(sizes: list[float], curve: Array) -> str:
    """The size that is caught 8 times in 10, by interpolation."""
    if len(sizes) == 1:
        return f"caught {curve[0]:.1%}"
    if curve.max() < 0.8:
        return "missed"
    last = int(np.argmax(curve >= 0.8))
    return f"{np.interp(0.8, curve[last - 1 : last + 1], sizes[last - 1 : last + 1]):.2g}"


def main() -> None:
    level, (plain, *others) = honest_level(), METHODS
    curves = dict(zip(FAULTS, on_all_cores(partial(power, level=level), FAULTS), strict=True))
    rows = [
        [method, *(smallest_caught(FAULTS[fault][1], curves[fault][i]) for fault in FAULTS)]
        for i, method in enumerate([plain, f"{plain} at {level:.2g}", *others])
    ]
    for label, rivals in [("any other", slice(0, -1)), ("any other but the first", slice(1, -1))]:
        gaps = [(curve[rivals].max(axis=0) - curve[-1]).max() for curve in curves.values()]
        rows.append([f"Most points behind {label}", *(f"{100 * max(gap, 0):.0f}" for gap in gaps)])
    print_table(
        f"The smallest fault caught 8 times in 10, {RUNS} runs a point", ["Method", *FAULTS], rows
    )
    fault = "Mass cut from each tail"
    print(
        f"\n0.7% cut from each tail: caught {curves[fault][-1][FAULTS[fault][1].index(0.007)]:.0%}"
    )

    rates = np.transpose(on_all_cores(alarms, NULL_KINDS))
    rows = [
        [method, *(f"{x:.1%}" for x in row)] for method, row in zip(METHODS, rates, strict=True)
    ]
    print_table(f"False alarms, {NULL_RUNS:,} runs each", ["Method", *NULL_KINDS], rows)


if __name__ == "__main__":
    main()

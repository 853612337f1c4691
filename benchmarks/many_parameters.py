"""False alarms and power at 100 coefficients, on NUTS draws of `hundred-coefficients`."""

import time
from itertools import islice

import numpy as np
from common import on_all_cores, print_table, within_alpha
from support.chains import nuts
from support.seeds import rng_for

import closedform as cf
from closedform.analytic.arrays import Array, to_columns
from closedform.validation.core.draws import DrawTable
from closedform.validation.verdict.evidence import Evidence
from closedform.validation.verdict.uniforms import to_uniforms

CASE = cf.load_case("hundred-coefficients")
RUNS, FAULTY_RUNS = 200, 30


def p_value(columns: dict[str, Array]) -> float:
    draws = DrawTable({label: x.ravel() for label, x in columns.items()}, (1000,) * 4)
    return Evidence(draws, CASE.posterior).p_value


def half(number: int) -> tuple[list[float], list[list[float]]]:
    rng, marginals = rng_for("many parameters", number), CASE.posterior.marginals
    right, wrong = [], []
    for run in islice(nuts(rng, case=CASE), RUNS // 2):
        right.append(p_value(run))
        if len(wrong) < FAULTY_RUNS // 2:
            one = f"beta[{rng.integers(100)}]"
            wider = {
                k: d.mean() + 1.02 * (run[k] - d.mean()) for k, d in marginals.items() if k != "tau"
            }
            wrong.append(
                [p_value(run | {one: run[one] + 0.1 * marginals[one].std()}), p_value(run | wider)]
            )
    return right, wrong


def cost(coefficients: int) -> list[object]:
    rng = rng_for("cost", coefficients)
    data = {"X": rng.normal(size=(500, coefficients)), "y": rng.normal(size=500)}
    case = cf.Case("linear-regression", {"mu0": 0, "lambda0": 1, "a0": 2, "b0": 2}, data)
    draws, seconds = case.posterior.sample(10_000, rng), []
    for work in (
        lambda: to_uniforms(to_columns(draws), case.posterior),
        lambda: cf.check(draws, case),
    ):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return [coefficients, *(f"{s:.2f} s" for s in seconds), f"{seconds[1] / seconds[0]:.1f}"]


if __name__ == "__main__":
    right, wrong = (
        np.concatenate(parts) for parts in zip(*on_all_cores(half, range(2)), strict=True)
    )
    rows = [
        [
            f"Right, at alpha {alpha}",
            f"{(alarms := int(np.sum(right < alpha)))} of {RUNS}"
            + ("" if within_alpha(alarms, RUNS, alpha, 3) else " (NOT within alpha)"),
        ]
        for alpha in (0.05, 0.01, 0.001)
    ]
    for name, column in zip(
        ["One coefficient 0.1 sd off", "All of them 2% too wide"], wrong.T, strict=True
    ):
        rows.append([name, f"{np.sum(column < 0.001)} of {FAULTY_RUNS}"])
    print_table("4 × 1,000 draws", ["Draws", "Fail"], rows)
    cost(10)  # pays for the imports
    print_table(
        "10,000 draws",
        ["Coefficients", "Transform", "Whole check", "Ratio"],
        map(cost, (25, 100, 400)),
    )

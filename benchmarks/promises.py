"""Is the stated resolution true, and do hopeless chains ever pass? At the default alpha."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from common import on_all_cores, print_table
from support import faults
from support.chains import CASE, EXACT, KINDS, Run, nuts, p_value
from support.seeds import rng_for

import closedform as cf
from closedform.validation.cases import suite
from closedform.validation.core.defaults import ALPHA
from closedform.validation.samplers.nuts import sample

RUNS = 300
SIGNS = np.array([[1], [-1], [1], [-1]])


def resolution_row(kind: str) -> list[str]:
    """Apply a fault of the size that each run states, to each parameter and in both directions."""
    caught = []
    for run in islice(KINDS[kind](rng_for("resolution", kind)), RUNS):
        result = cf.check(run, CASE)
        if result.resolution and result.spread_resolution:
            sizes = {faults.shifted: result.resolution, faults.widened: result.spread_resolution}
            broken = [
                [fault(run, sign * size, name) for name in run for sign in (1, -1)]
                for fault, size in sizes.items()
            ]
            caught.append([[p_value(one) < ALPHA for one in group] for group in broken])
    return [kind, *(f"{rates.min():.0%} to {rates.max():.0%}" for rates in np.mean(caught, axis=0))]


def with_one_draw(run: Run, value: float) -> Run:
    return {**run, "mu": np.where(np.arange(4000).reshape(4, -1) == 2500, value, run["mu"])}


HOPELESS: dict[str, Callable[[Run], Run]] = {
    "Chains 0.25 sd off, in opposite directions": lambda r: {
        **r,
        "mu": r["mu"] + 0.25 * SIGNS * EXACT.mu.std(),
    },
    "Chains 30% too wide and too narrow": lambda r: faults.widened(r, 0.3 * SIGNS),
    "One chain frozen": lambda r: {
        k: np.vstack([x[:3], np.full(1000, x[3, 0])]) for k, x in r.items()
    },
    "One chain frozen from half way": lambda r: {
        k: np.vstack([x[:3], np.r_[x[3, :500], [x[3, 499]] * 500]]) for k, x in r.items()
    },
    "One chain copied": lambda r: {k: x[[0, 1, 2, 0]] for k, x in r.items()},
    "One draw 20 sds out": lambda r: with_one_draw(r, EXACT.mu_n + 20 * EXACT.mu.std()),
}


def hopeless_row(name: str) -> list[object]:
    runs = islice(nuts(rng_for("hopeless", name)), 100)
    verdicts = [cf.check(HOPELESS[name](run), CASE).verdict for run in runs]
    return [name, *map(verdicts.count, ("fail", "inconclusive", "pass"))]


def narrow_nuts(target: cf.Target, draws: int, rng: np.random.Generator) -> np.ndarray:
    """NUTS with mu's sd 5% too small."""
    values = target.constrain(sample(target, draws, 1, rng).points[0])
    return target.unconstrain(
        values | {"mu": values["mu"].mean() + 0.95 * (values["mu"] - values["mu"].mean())}
    )


def narrow_row(case: str) -> list[object]:
    """One case alone, with the share of alpha and so the draws that it has in the default run."""
    seeds = rng_for("narrow", case).integers(10**9, size=100).tolist()
    results = [cf.run(case, narrow_nuts, seed=seed, alpha=ALPHA / len(suite())) for seed in seeds]
    return [case, sum(result.verdict == "fail" for result in results)]


def funnel_row(setting: tuple[str, int | None, int]) -> list[object]:
    case, draws, runs = setting
    seeds = rng_for("funnel", *setting).integers(10**9, size=runs).tolist()
    results = [cf.run(case, draws=draws, seed=seed) for seed in seeds]
    verdicts = [result.verdict for result in results]
    shown = sum("never reached tau below" in result.summary for result in results)
    return [case, draws or "default", *map(verdicts.count, ("fail", "inconclusive", "pass")), shown]


FUNNELS = [
    ("eight-schools-centered", None, 5),
    ("eight-schools", None, 20),
    ("eight-schools-centered", 1000, 100),
    ("eight-schools-centered", 10_000, 20),
]

if __name__ == "__main__":
    headings = ["Case", "Draws a chain", "fail", "inconclusive", "pass", "Missed region named"]
    print_table("NUTS on eight schools", headings, on_all_cores(funnel_row, FUNNELS))
    rows = on_all_cores(resolution_row, ["NUTS", "Metropolis, tuned", "Gibbs", "Antithetic"])
    print_table(
        f"Faults of the stated resolution that are caught, {RUNS} runs",
        ["Chain", "Shift", "Spread"],
        rows,
    )
    print_table(
        "Out of 100",
        ["Fault", "fail", "inconclusive", "pass"],
        on_all_cores(hopeless_row, HOPELESS),
    )
    print_table(
        "An sd 5% too small",
        ["Case", "Fails of 100"],
        on_all_cores(narrow_row, ["cavendish", "michelson"]),
    )

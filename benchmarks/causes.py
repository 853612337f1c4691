"""How often the right cause is named, from 4 × 1,000 NUTS draws of a model with one slip."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from common import on_all_cores, print_table
from support import faults
from support.chains import CASE, Run, nuts
from support.seeds import rng_for

import closedform as cf

RUNS = 200
MEAN = cf.load_case("prior-conflict")

type Maker = Callable[[np.random.Generator], Iterator[Run]]


def sampled(case: cf.Case, **changes: Any) -> Maker:
    """NUTS on the model that has these inputs changed."""
    prior, data = (
        {k: changes.get(k, v) for k, v in part.items()} for part in (case.prior, case.data)
    )
    return lambda rng: nuts(rng, case=cf.Case(case.family, prior, data))


def edited(edit: Callable[[Run], Run]) -> Maker:
    return lambda rng: map(edit, nuts(rng))


def truncated(run: Run) -> Run:
    marginal = CASE.posterior.marginals["tau"]
    return {**run, "tau": marginal.ppf(0.05 + 0.95 * marginal.cdf(run["tau"]))}


SLIPS: dict[str, tuple[cf.Case, Maker, str | None]] = {
    "Rate read as scale": (CASE, sampled(CASE, b0=5.0), "rate-as-scale"),
    "Variance given as the noise sd": (MEAN, sampled(MEAN, sigma=2.6**2), "sd-for-variance"),
    "Prior sd read as a variance": (MEAN, sampled(MEAN, sd0=0.8**0.5), "sd-for-variance"),
    "Missing Jacobian": (CASE, sampled(CASE, a0=2.0), "missing-jacobian"),
    "Data counted twice": (CASE, sampled(CASE, y=CASE.data["y"] * 2), "data-twice"),
    "Prior returned": (CASE, sampled(CASE, y=[]), "prior-returned"),
    "Dependence lost": (CASE, edited(faults.independent), "dependence-lost"),
    "Warm-up left in": (
        CASE,
        edited(lambda r: r | {"mu": r["mu"] + 3 * 0.8 ** np.arange(1000)}),
        "warm-up",
    ),
    "Copied chains": (
        CASE,
        edited(lambda r: {k: x[[0, 1, 2, 2]] for k, x in r.items()}),
        "copied-chains",
    ),
    "Lowest 5% of tau never reached": (CASE, edited(truncated), "unreached"),
    "None: mu shifted by 0.3 sd": (CASE, edited(lambda r: faults.shifted(r, 0.3)), None),
    "None: mu 20% too narrow": (CASE, edited(lambda r: faults.widened(r, -0.2)), None),
}


def row(slip: str) -> list[str]:
    case, make, expected = SLIPS[slip]
    results = [cf.check(run, case) for run in islice(make(rng_for("causes", slip)), RUNS)]
    keys = [result.cause and result.cause.key for result in results]
    wrong = sum(key not in (expected, None) for key in keys)
    return [slip, f"{keys.count(expected) / RUNS:.1%}", f"{wrong / RUNS:.1%}"]


if __name__ == "__main__":
    print_table(f"{RUNS} runs of each", ["Slip", "Right", "Wrong"], on_all_cores(row, SLIPS))

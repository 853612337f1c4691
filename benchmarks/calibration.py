"""False alarms of both kinds of calibration, and the fits that each needs to catch a 5% error."""

from typing import Any

import numpy as np
import pymc as pm
from common import on_all_cores, print_table, within_alpha
from support.seeds import rng_for

import closedform as cf
from closedform.validation.samplers.nuts import sample

CALIBRATIONS = 200
REPEATS = {"Exact": 40, "Ranks": 10}
FITS = {"Exact": (20, 40, 80), "Ranks": (2000, 5000)}


def subject(kind: str) -> Any:
    if kind == "Exact":
        return cf.load_case("cavendish")
    with pm.Model() as model:
        mu, sigma = pm.Normal("mu", 1, 2), pm.HalfNormal("sigma", 1.5)
        pm.StudentT("y", nu=4, mu=mu, sigma=sigma, observed=np.zeros(15))
    return model


def narrow_nuts(target: cf.Target, draws: int, rng: np.random.Generator) -> np.ndarray:
    """NUTS with every sd 5% too small, on the unconstrained scale."""
    points = sample(target, draws, 1, rng).points[0]
    return points.mean(axis=0) + 0.95 * (points - points.mean(axis=0))


def verdicts(kind: str, count: int, **options: Any) -> list[str]:
    chosen = subject(kind)
    seeds = rng_for("calibration", kind, options["fits"]).integers(10**9, size=count).tolist()
    return [cf.calibrate(chosen, seed=s, jobs=1, progress=False, **options).verdict for s in seeds]


def false_alarms(kind: str) -> list[object]:
    found = verdicts(kind, CALIBRATIONS, fits=100, alpha=0.05)
    is_within = within_alpha(found.count("fail"), CALIBRATIONS, 0.05, 2)
    return [kind, found.count("fail"), found.count("inconclusive"), "yes" if is_within else "NO"]


def power(setting: tuple[str, int]) -> list[object]:
    kind, fits = setting
    found = verdicts(kind, REPEATS[kind], sampler=narrow_nuts, fits=fits)
    return [kind, f"{fits:,}", f"{found.count('fail')} of {len(found)}"]


if __name__ == "__main__":
    title = f"{CALIBRATIONS} calibrations of NUTS, 100 fits each, alpha 0.05"
    print_table(
        title, ["Kind", "Fail", "Inconclusive", "Within alpha"], on_all_cores(false_alarms, FITS)
    )
    rows = on_all_cores(
        power, [(kind, fits) for kind in reversed(FITS) for fits in reversed(FITS[kind])]
    )
    print_table("Every sd 5% too small, default alpha", ["Kind", "Fits", "Caught"], rows)

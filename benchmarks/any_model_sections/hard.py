"""A funnel that NUTS does not enter, and a mode that the draws missed, each with a right twin."""

from functools import cache

import numpy as np
from common import print_table
from support.seeds import rng_for
from support.zoo.models import eight_schools
from support.zoo.pools import CHAINS, schools_fit

import closedform as cf
from any_model_sections.trials import NO_FAULT, Trial, checked, count, grouped, median

SCHOOL_DRAWS = {"schools-1000": 1000, "schools-10000": 10_000}
MODE_DIMENSIONS = {"two-modes-2": 2, "two-modes-20": 20}
RUNS = {
    ("schools-1000", "centred NUTS"): 20,
    ("schools-1000", NO_FAULT): 20,
    ("schools-10000", "centred NUTS"): 20,
    ("schools-10000", NO_FAULT): 5,
    **{(name, fault): 10 for name in MODE_DIMENSIONS for fault in ("one mode", NO_FAULT)},
}
MODE_DISTANCE = 12
"""In sds of one mode."""
MODE_DRAWS = 1000


def plan():
    return [Trial(name, run, fault) for (name, fault), runs in RUNS.items() for run in range(runs)]


@cache
def two_modes(dimension):
    """The centres of two unit normals, which no axis or symmetry gives away, and their mixture."""
    middle, direction = rng_for("two modes", dimension).normal(size=(2, dimension))
    centres = middle + np.outer([-0.5, 0.5], MODE_DISTANCE * direction / np.linalg.norm(direction))

    def log_density(x):
        return np.logaddexp(*(-0.5 * np.sum((x - centre) ** 2, axis=-1) for centre in centres))

    return centres, cf.from_log_density(log_density, shapes={"x": (dimension,)}, vectorized=True)


def perform(trial, show=None):
    if trial.model in SCHOOL_DRAWS:
        # Both kinds of draws meet the centred model, without the sampler's own warnings.
        run = schools_fit(trial.fault != NO_FAULT, SCHOOL_DRAWS[trial.model], trial.run)
        return [checked(run, eight_schools(True), show)]
    centres, case = two_modes(MODE_DIMENSIONS[trial.model])
    rng, shape = rng_for("hard", trial), (CHAINS, MODE_DRAWS)
    modes = (
        rng.integers(2, size=shape) if trial.fault == NO_FAULT else np.full(shape, trial.run % 2)
    )
    return [checked({"x": rng.normal(centres[modes])}, case, show)]


def tables(records):
    verdicts = ("fail", "inconclusive", "pass", "crash")
    rows = [
        [*names, *(count(group, verdict) for verdict in verdicts), median(group, "ess", ",.0f")]
        for names, group in grouped(records, "model", "fault").items()
    ]
    headings = ["Model", "Fault", *map(str.capitalize, verdicts), "Median ESS"]
    print_table("Hard posteriors", headings, rows)

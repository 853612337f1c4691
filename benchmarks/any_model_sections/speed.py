"""The time of `cf.check` beside that of `pm.sample`, in fresh processes.

Each model's first run only warms the compiler's cache on disk, and is left out of the table.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import pymc as pm
from common import print_table
from support.seeds import rng_for
from support.zoo.models import ZOO, build
from support.zoo.pools import CHAINS

from any_model_sections.trials import Trial, checked, grouped, median, share

MODELS = ("normal", "logistic-25", "poisson-100")
RUNS = 3
KILOBYTES_IN_A_GIGABYTE = 2**20


def plan():
    return [Trial(name, run) for name in MODELS for run in range(RUNS)]


def perform(trial, show=None):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return [fresh.submit(sample_and_check, trial, show).result()]


def sample_and_check(trial, show):
    model, seed = build(trial.model), int(rng_for("speed", trial).integers(2**31))
    began = time.perf_counter()
    trace = pm.sample(1000, chains=CHAINS, model=model, random_seed=seed, progressbar=False)
    sampling = time.perf_counter() - began
    record = checked(trace, model, show)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / KILOBYTES_IN_A_GIGABYTE
    return record | {"sampling": sampling, "ratio": record["seconds"] / sampling, "peak": peak}


def tables(records):
    rows = [
        [
            *(model, ZOO[model].parameters, share(group, "pass")),
            *(median(group, key, ".2f") for key in ("sampling", "seconds", "ratio")),
            f"{max(record['peak'] for record in group):.2f} GB",
        ]
        for (model,), group in grouped([r for r in records if r["run"] > 0], "model").items()
    ]
    headings = ["Model", "Parameters", "Passes", "`pm.sample` (s)", "`cf.check` (s)", "Ratio"]
    print_table("4 × 1,000 draws, medians", [*headings, "Peak memory of the process"], rows)

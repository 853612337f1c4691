"""Built-in cases given only as models, beside their closed forms on the same exact draws.

The other parameters follow the faulty one, which leaves the least trace in their conditionals.
"""

from functools import cache

import numpy as np
import pymc as pm
from common import print_table
from support.seeds import rng_for
from support.zoo.faults import MOST_POOL_DRAWS, Fault, Support, random_element, with_fault
from support.zoo.models import eight_schools
from support.zoo.pools import CHAINS

import closedform as cf
from any_model_sections.trials import (
    MOST_FOR_QUADRATURE,
    Trial,
    bisection,
    checked,
    conditionals_of,
    count,
    grouped,
    usually_caught,
)

RUNS = {
    "cavendish": 15,
    "collinear": 15,
    "loaded-die": 10,
    "eight-schools": 10,
    "hundred-coefficients": 5,
}
SUPPORTS = {"tau": Support.POSITIVE, "p": Support.SIMPLEX}
DRAWS = 1000
# Six halvings of this range find a size to within 6%.
SEARCH = {"low": 0.01, "high": 0.32, "steps": 6}
CLOSED_FORM = "closed form"

case_of = cache(cf.load_case)


def normal_gamma(given):
    tau = pm.Gamma("tau", given.a0, given.b0)
    mu = pm.Normal("mu", given.mu0, tau=given.lambda0 * tau)
    pm.Normal("y", mu, tau=tau, observed=given.y)


def linear_regression(given):
    """The prior precision is diagonal in both of the cases that are used here."""
    tau = pm.Gamma("tau", given.a0, given.b0)
    beta = pm.Normal("beta", given.mu0, tau=np.diag(given.lambda0) * tau)
    pm.Normal("y", given.X @ beta, tau=tau, observed=given.y)


def dirichlet_multinomial(given):
    p = pm.Dirichlet("p", given.alpha0)
    pm.Multinomial("counts", n=int(given.counts.sum()), p=p, observed=given.counts)


DECLARATIONS = {
    "normal-gamma": normal_gamma,
    "linear-regression": linear_regression,
    "dirichlet-multinomial": dirichlet_multinomial,
}


@cache
def plain_model(name):
    if name == "eight-schools":
        return eight_schools(True)
    with pm.Model() as model:
        DECLARATIONS[case_of(name).family](case_of(name).posterior)
    return model


def exact_run(name, draws, rng):
    sampled = case_of(name).posterior.sample(CHAINS * draws, rng)
    return {
        key: values.reshape(CHAINS, draws, *values.shape[1:]) for key, values in sampled.items()
    }


@cache
def exact_pool(name):
    return exact_run(name, MOST_POOL_DRAWS // CHAINS, rng_for("pool", name))


def plan():
    return [
        Trial(name, run, fault)
        for name, runs in RUNS.items()
        for fault in ("shift", "spread")
        for run in range(runs)
    ]


def perform(trial, show=None):
    rng, pool = rng_for("families", trial), exact_pool(trial.model)
    run, element = exact_run(trial.model, DRAWS, rng), random_element(pool, SUPPORTS, rng)
    sign = int(rng.choice([-1, 1]))
    cases = {CLOSED_FORM: case_of(trial.model), "model": plain_model(trial.model)}
    if sum(values[0, 0].size for values in pool.values()) <= MOST_FOR_QUADRATURE:
        cases["conditionals"] = conditionals_of(cases["model"])

    def search(case):
        def check_at(size):
            fault = Fault(element, others_follow=True, **{trial.fault: sign * size})
            return checked(with_fault(run, fault, pool, SUPPORTS), case, show)

        return bisection(check_at, **SEARCH)

    return [
        record | {"given": given, "element": str(element), "sign": sign}
        for given, case in cases.items()
        for record in search(case)
    ]


def tables(records):
    groups, rows = grouped(records, "model", "fault", "given"), []
    for (model, fault, given), group in groups.items():
        if given != CLOSED_FORM:
            ours, exact = usually_caught(group), usually_caught(groups[model, fault, CLOSED_FORM])
            reference = ", ".join(sorted({str(record["reference"]) for record in group}))
            sizes = f"{exact:.3f}", f"{ours:.3f}", f"{ours / exact:.2f}"
            runs = len(grouped(group, "run"))
            rows.append(
                [model, fault, f"{given} ({reference})", runs, *sizes, count(group, "crash")]
            )
    headings = ["Case", "Fault", "Given as", "Runs", "Closed form", "Model", "Ratio", "Crashes"]
    print_table(f"The smallest fault caught 8 times in 10, {CHAINS} × {DRAWS:,}", headings, rows)

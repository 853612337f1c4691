"""How often correct chains fail, and how often they pass when they have mixed."""

from itertools import islice

import numpy as np
from common import on_all_cores, print_table, within_alpha
from support.chains import CASE, KINDS
from support.seeds import rng_for

import closedform as cf

RUNS = 5000
ALPHAS = (0.01, 0.001)


def row(kind: str) -> list[object]:
    alarms, mixed, sizes = dict.fromkeys(ALPHAS, 0), [], []
    for run in islice(KINDS[kind](rng_for("false alarms", kind)), RUNS):
        result = cf.check(run, CASE, alpha=ALPHAS[0])
        sizes.append(result.ess or 0)
        if sizes[-1] >= 500:
            mixed.append(result.verdict == "pass")
        if result.verdict == "fail":
            alarms[ALPHAS[0]] += 1
            alarms[ALPHAS[1]] += cf.check(run, CASE, alpha=ALPHAS[1]).verdict == "fail"
    rates = len(KINDS) * len(ALPHAS)
    is_within = all(within_alpha(alarms[alpha], RUNS, alpha, rates) for alpha in ALPHAS)
    return [
        kind,
        f"{np.median(sizes):,.0f}",
        *(f"{alarms[alpha] / RUNS:.2%}" for alpha in ALPHAS),
        "yes" if is_within else "NO",
        f"{np.mean(mixed):.1%} of {len(mixed):,}" if mixed else "–",
    ]


if __name__ == "__main__":
    headings = [
        "Chain",
        "Median ESS",
        "Fails at 0.01",
        "Fails at 0.001",
        "Within alpha",
        "Passes, given ESS ≥ 500",
    ]
    print_table(f"{RUNS:,} runs of each", headings, on_all_cores(row, KINDS))

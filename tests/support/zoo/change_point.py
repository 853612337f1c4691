"""A Poisson rate that changes once, and its Gibbs sampler, right or with a wrong conditional."""

import numpy as np

from support.seeds import rng_for

YEARS = 50
PRIOR_SHAPE, PRIOR_RATE = 2.0, 0.5
COUNTS = rng_for("zoo", "change-point").poisson(np.where(np.arange(YEARS) < 20, 3.0, 1.0))
OFF_BY_ONE, RATE_AS_SCALE = "switch off by one", "rate as scale"
WARM_UP = 200


def gibbs(chains, draws, rng, bug=None):
    """The switch is the first year of the late rate, so it is also the number of early years."""
    switches = np.arange(1, YEARS)
    early_years = switches + 1 if bug == OFF_BY_ONE else switches
    prior_rate = 1 / PRIOR_RATE if bug == RATE_AS_SCALE else PRIOR_RATE
    total_before = np.concatenate([[0], np.cumsum(COUNTS)])
    switch, path = rng.choice(switches, chains), np.empty((3, chains, WARM_UP + draws))
    for step in range(WARM_UP + draws):
        before, after = total_before[switch], COUNTS.sum() - total_before[switch]
        early = rng.standard_gamma(PRIOR_SHAPE + before) / (prior_rate + switch)
        late = rng.standard_gamma(PRIOR_SHAPE + after) / (prior_rate + YEARS - switch)
        log_odds = np.outer(np.log(early / late), total_before[early_years])
        log_odds -= np.outer(early - late, early_years)
        switch = switches[np.argmax(log_odds + rng.gumbel(size=log_odds.shape), axis=1)]
        path[:, :, step] = switch, early, late
    switch, early, late = path[:, :, WARM_UP:]
    return {"switch": switch.astype(int), "early": early, "late": late}

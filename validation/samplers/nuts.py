"""nutpie's NUTS."""

import time

import numpy as np
import nutpie

from closedform.analytic.arrays import Array
from closedform.models.adapters.pymc.target import require_pymc
from closedform.models.target import Target
from closedform.validation.core.draws import hamiltonian_stats
from closedform.validation.samplers.nutpie_internals import RawTrace, compiled_model
from closedform.validation.samplers.protocol import Chains, integer_seed

TUNE = 400  # This is nutpie's default.


def sample(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
    """Run nutpie at its default settings. This is a `Sampler`."""

    def start(seed: int) -> Array:
        return target.jittered(np.random.default_rng(seed)).start

    began = time.perf_counter()
    model = compiled_model(require_pymc(target), start)
    compile_seconds = time.perf_counter() - began

    # When it blocks, nutpie swallows Ctrl-C and returns the chains cut short.
    running = nutpie.sample(
        model,
        draws=draws,
        tune=TUNE,
        chains=chains,
        seed=integer_seed(rng),
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,
    )
    try:
        trace = RawTrace(running.wait())
    except KeyboardInterrupt:
        running.cancel()
        raise
    their_names = hamiltonian_stats({name: name for name in trace.stat_names})
    stats = {ours: trace.stat(theirs)[:, TUNE:] for ours, theirs in their_names.items()}
    return Chains(trace.points(target.dim)[:, TUNE:], stats, compile_seconds)

"""nutpie's NUTS.

`nutpie.compile_pymc_model` spends seconds on a C wrapper that grows with each `pm.Data`. Our
densities have one data vector, so a few lines do the same job here in a fraction of the time.
"""

from functools import cache, lru_cache
from typing import Any

import numba
import numpy as np
import nutpie
import pyarrow
from nutpie.compile_pymc import CompiledPyMCModel

from closedform.analytic.arrays import Array
from closedform.validation.core.draws import hamiltonian_stats
from closedform.validation.samplers.chains import Chains, integer_seed, seconds_for
from closedform.validation.samplers.density import Density
from closedform.validation.samplers.target import Target

TUNE = 400  # nutpie's default
OK, FAILED, NOT_FINITE = 0, 1, 3  # nutpie takes a positive code as a divergence
_INT, _FLOATS = numba.types.int64, numba.types.CPointer(numba.types.double)


def _copy_point(dim: int, _size: int, point: Any, out: Any, _data: Any) -> int:
    for i in range(dim):
        out[i] = point[i]
    return OK


@cache
def _record_point() -> Any:
    return numba.cfunc(_INT(_INT, _INT, _FLOATS, _FLOATS, _FLOATS))(_copy_point)


@lru_cache(maxsize=32)
def _log_density(density: Density) -> Any:
    with_gradient = density.with_gradient

    def log_density(dim: int, point: Any, gradient: Any, value: Any, data: Any) -> int:
        try:
            packed = numba.carray(data, int(data[0]) + 1)[1:]
            (both,) = with_gradient(numba.carray(point, dim), packed)
        except Exception:  # numba can catch nothing narrower
            return FAILED
        value[0] = both[0]
        for i in range(dim):
            gradient[i] = both[i + 1]
        for number in both:
            if not np.isfinite(number):
                return NOT_FINITE
        return OK

    return numba.cfunc(_INT(_INT, _FLOATS, _FLOATS, _FLOATS, _FLOATS))(log_density)


def sample(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
    def start(seed: int) -> Array:
        return target.jittered(np.random.default_rng(seed)).start

    compiling = seconds_for(lambda: (_log_density(target.density), _record_point()))
    shape = (target.dim,)
    model = CompiledPyMCModel(
        compiled_logp_func=_log_density(target.density),
        compiled_expand_func=_record_point(),
        initial_point_func=start,
        user_data=np.append(len(target.packed), target.packed),
        n_expanded=target.dim,
        shape_info=(["point"], [slice(0, target.dim)], [shape]),
        _n_dim=target.dim,
        _shapes={"point": shape},
        _coords={},
        dims={},
        shared_data={},
        shared_var_keys={},
        logp_func=None,
        expand_func=None,
    )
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
        points, stats = running.wait().get_arrow_trace()
    except KeyboardInterrupt:
        running.cancel()
        raise
    names = hamiltonian_stats({name: name for name in stats[0].column_names})
    return Chains(
        _column(points, "point").reshape(chains, -1, target.dim)[:, TUNE:],
        {ours: _column(stats, theirs)[:, TUNE:] for ours, theirs in names.items()},
        compiling,
    )


def _column(batches: list[Any], name: str) -> Array:
    arrays = [pyarrow.array(batch.column(name)) for batch in batches]
    flat = [array.flatten() if hasattr(array, "flatten") else array for array in arrays]
    return np.array([array.to_numpy(zero_copy_only=False) for array in flat])

"""Correct chains with a chosen autocorrelation, for lessons and benchmarks."""

import numpy as np
from scipy.signal import lfilter

from closedform.analytic.arrays import Array
from closedform.validation.samplers.gallery.common import Rng


def autoregressive_scores(rng: Rng, shape: tuple[int, ...], rho: float) -> Array:
    """Stationary standard normals, with lag-one correlation `rho` along the last axis."""
    noise = rng.standard_normal(shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return np.asarray(lfilter([1.0], [1.0, -rho], noise))

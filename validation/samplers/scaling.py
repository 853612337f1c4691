"""Chooses a target's centre and scale, from the model's log density alone, as any warm-up could."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from closedform.analytic.arrays import Array
from closedform.errors import SamplerError
from closedform.validation.samplers.density import Density
from closedform.validation.samplers.target import Target

STEEP = 3.0  # a start where the log density rises faster than this, per unit step, is far out
CLIMBS = 30


def make_target(density: Density, packed: Array, start: Array) -> Target:
    """Centre on `start` and scale by the curvature there, first climbing if it is far out."""
    dim = density.dim
    target = Target(density, packed.copy(), np.zeros(dim))
    centre, scale = target.packed[:dim], target.packed[dim : 2 * dim]  # views, changed in place
    centre[:] = start
    if not np.isfinite(target.log_density_and_gradient(target.start)[0]):
        raise SamplerError("the model's log density is not finite at the start point")
    with np.errstate(all="ignore"):
        for _ in range(CLIMBS):
            scale *= [_unit_step(target, axis) for axis in range(dim)]
            if not np.abs(target.gradient(target.start)).max() > STEEP:
                break
            centre += scale * _climb(target)
    return target


def _unit_step(target: Target, axis: int) -> float:
    """The step along one axis whose `bend` is near 1. For a normal, bend = (step / sd)²."""
    step, too_short, too_long = 1.0, 0.0, np.inf
    direction = np.eye(1, target.dim, axis)[0]
    for _ in range(100):
        behind, ahead = (target.gradient(sign * step * direction)[axis] for sign in (-1, 1))
        bend = step * (behind - ahead) / 2
        if 0.7 < bend < 1.4 or too_long < 1.1 * too_short:
            break
        too_short, too_long = (step, too_long) if bend <= 1 else (too_short, step)
        if too_short > 0 and too_long < np.inf:
            step = np.sqrt(too_short * too_long)
        elif bend > 0:
            step *= np.clip(bend**-0.5, 1e-8, 1e8)
        else:  # lost in rounding, or else NaN from overflow
            step *= 1e3 if bend <= 0 else 1e-3
    return float(step)


def _climb(target: Target) -> Array:
    """Go uphill, but only until the slope is gentle: a funnel's peak is no place to start."""

    def objective(x: Array) -> tuple[float, Array]:
        value, gradient = target.log_density_and_gradient(x)
        is_usable = np.isfinite(value) and np.isfinite(gradient).all()
        return (-value, -gradient) if is_usable else (np.inf, np.zeros_like(x))

    options: Any = {"gtol": 1.0, "ftol": 0, "maxiter": 100, "maxls": 50}
    return minimize(objective, target.start, jac=True, method="L-BFGS-B", options=options).x

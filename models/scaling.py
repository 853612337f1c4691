"""Chooses a target's centre and scale from its log density alone, as any warm-up could."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from closedform.errors import SamplerError
from closedform.models import Array
from closedform.models.target import Target

# Slopes are per unit step. A standard normal's slope is its distance from the mean, so a start
# with a steep slope is more than 3 sd out, and a climb ends within 1 sd.
STEEP_SLOPE = 3.0
GENTLE_SLOPE = 1.0
# A climb can end early when the scale changes along its way, so the two are found in turns.
MOST_CLIMBS = 30

# A bend in this range puts a unit step within a fifth of a normal's sd, which any sampler can use.
LEAST_BEND, MOST_BEND = 0.7, 1.4
# Where the bend jumps over that range, the search ends once its bracket's ends have this ratio.
NARROWEST_BRACKET = 1.1
# A bend far from 1 may be mostly rounding error, so it changes the step by this factor at most.
LARGEST_CORRECTION = 1e8
# The step changes by this factor when the bend gives no size at all. With this many trials, the
# search reaches from 1 to either end of float64's range.
BLIND_CORRECTION = 1e3
MOST_TRIALS = 100


def standardised[T: Target](target: T) -> T:
    """Centre a target on its start and scale it by the curvature there.

    Parameters
    ----------
    target
        Its start is a guess. If the guess is far out in the tails, the centre is moved uphill.

    Returns
    -------
    Target
        The same posterior, starting at the origin, where steps near 1 suit every axis.

    Raises
    ------
    SamplerError
        If the log density is not finite at the start.
    """
    origin, unchanged = np.zeros(target.dim), np.ones(target.dim)
    target = target.rescaled(target.start, unchanged)
    if not np.isfinite(target.log_density_and_gradient(origin)[0]):
        raise SamplerError("the model's log density is not finite at the start point")
    with np.errstate(all="ignore"):
        for _ in range(MOST_CLIMBS):
            steps = np.array([_unit_step(target, axis) for axis in range(target.dim)])
            target = target.rescaled(origin, steps)
            is_far_out = np.abs(target.gradient(origin)).max() > STEEP_SLOPE
            if not is_far_out:
                break
            target = target.rescaled(_climb(target), unchanged)
    return target


def _unit_step(target: Target, axis: int) -> float:
    """The step along one axis whose bend is near 1."""
    step, too_short, too_long = 1.0, 0.0, np.inf
    for _ in range(MOST_TRIALS):
        bend = _bend(target, axis, step)
        if LEAST_BEND < bend < MOST_BEND or too_long < NARROWEST_BRACKET * too_short:
            break
        if bend <= 1:
            too_short = step
        else:
            too_long = step

        if too_short > 0 and too_long < np.inf:
            step = np.sqrt(too_short * too_long)
        elif bend > 0:
            step *= np.clip(bend**-0.5, 1 / LARGEST_CORRECTION, LARGEST_CORRECTION)
        elif bend <= 0:  # The step is so short that the curvature is lost in rounding.
            step *= BLIND_CORRECTION
        else:  # The step is so long that the gradient overflows, and the bend is NaN.
            step *= 1 / BLIND_CORRECTION
    return float(step)


def _bend(target: Target, axis: int, step: float) -> float:
    """The curvature about the origin, in units of `step`. For a normal it is (step / sd)²."""
    offset = step * np.eye(1, target.dim, axis)[0]
    slope_behind, slope_ahead = target.gradient(-offset)[axis], target.gradient(offset)[axis]
    bend: float = step * (slope_behind - slope_ahead) / 2
    return bend


def _climb(target: Target) -> Array:
    """Go uphill, but only until the slope is gentle, since a funnel's peak is no place to start."""

    def objective(x: Array) -> tuple[float, Array]:
        value, gradient = target.log_density_and_gradient(x)
        is_usable = np.isfinite(value) and np.isfinite(gradient).all()
        return (-value, -gradient) if is_usable else (np.inf, np.zeros_like(x))

    options: Any = {"gtol": GENTLE_SLOPE, "ftol": 0, "maxiter": 100, "maxls": 50}
    return minimize(objective, target.start, jac=True, method="L-BFGS-B", options=options).x

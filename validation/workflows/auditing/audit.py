"""Is a model this posterior? If so, its log density is the exact one plus a constant."""

import numpy as np

from closedform.analytic.arrays import Array, Values, to_columns
from closedform.analytic.family import Family
from closedform.analytic.inputs import inputs_of
from closedform.validation.core.errors import InputError, listed
from closedform.validation.core.results import Audit
from closedform.validation.samplers.loading import Loaded
from closedform.validation.workflows.auditing.differences import Comparison, model_at, unevenness

POINTS = 24
OUTLYING = 8  # more points, from the far edges of a large sample
SAFETY = 64  # times the estimated rounding error
# A log density that is off by this much changes a probability by 5%, which sampling would show.
COARSEST_FLOAT32_TOLERANCE = 0.05


@np.errstate(all="ignore")
def audit(loaded: Loaded, posterior: Family) -> Audit:
    values, model = model_at(loaded, posterior, _probes(posterior))
    if not np.isfinite(model).all():
        columns, row = to_columns(values), np.isfinite(model).argmin()
        place = listed((f"{label} = {x[row]:.6g}" for label, x in columns.items()), 4)
        text = f"The model has no density at some likely values, such as {place}."
        return Audit("fail", text, np.inf, 0.0)

    exact = posterior.log_density(values)
    epsilon = float(np.finfo(loaded.density.float_type).eps)
    tolerance = _summing_error(posterior, model, epsilon)
    tolerance += _last_digit_error(posterior, values, exact, epsilon)
    discrepancy = unevenness(model - exact)
    if discrepancy > tolerance:
        text = (
            f"The model is not this posterior: its log density is off by up to {discrepancy:.2g}, "
            f"where rounding allows {tolerance:.1g}."
        )
        cause = Comparison(loaded, posterior, values, model, tolerance).cause()
        return Audit("fail", text, discrepancy, tolerance, cause)

    if loaded.density.float_type == "float32" and tolerance > COARSEST_FLOAT32_TOLERANCE:
        raise InputError(
            f"the model is in float32, whose rounding could hide an error of {tolerance:.1g} in "
            "its log density on these data. Build it with PyTensor's floatX set to float64"
        )

    constant, evidence = float(np.median(model - exact)), posterior.log_evidence
    note = (
        f"The model's constant is {constant:.8g} and the log evidence is {evidence:.8g}. "
        "A dropped normalising term does no harm."
    )
    notes = (note,) if abs(constant - evidence) > 10 * tolerance + 1e-8 else ()
    text = f"The model is this posterior: the log densities agree to {max(discrepancy, 1e-16):.0e}."
    return Audit("pass", text, discrepancy, tolerance, notes=notes)


def _probes(posterior: Family) -> dict[str, Array]:
    """Exact draws: some typical ones, and some in the tails, where a bound or a cut would show."""
    draws = posterior.sample(1000, np.random.default_rng(0))
    density, columns = posterior.log_density(draws), to_columns(draws)
    usable = np.isfinite(density)
    for label, marginal in posterior.marginals.items():
        if np.isfinite(top := marginal.support()[1]):  # next to 1, 1 − p has few digits left
            usable &= top - columns[label] > 1e-5 * np.median(top - columns[label])
    rows = np.flatnonzero(usable)
    outlying = [density[rows].argsort()[:OUTLYING]]
    outlying += [column[rows].argsort()[[0, -1]] for column in list(columns.values())[:OUTLYING]]
    chosen = np.unique(np.r_[rows[:POINTS], rows[np.concatenate(outlying)]])
    return {name: array[chosen] for name, array in draws.items()}


def _summing_error(posterior: Family, model: Array, epsilon: float) -> float:
    """A weight w, be it a count or a shape, brings terms as large as w·log(w), which cancel."""
    weight, numbers = 0.0, 0
    for name, spec in inputs_of(posterior).items():
        value = getattr(posterior, name)
        is_shape = (
            spec.section == "prior" and spec.domain == "positive" and spec.role in ("shape", None)
        )
        weight += np.sum(value) if is_shape or spec.domain == "count" else np.size(value)
        numbers += np.size(value)
    largest = np.abs(model).max() + abs(posterior.log_evidence) + weight * np.log1p(weight)
    return float(SAFETY * epsilon * largest * (1 + np.sqrt(numbers) / 8))


def _last_digit_error(posterior: Family, values: Values, exact: Array, epsilon: float) -> float:
    """What a change in each value's last digit does, which is a lot for data far from zero."""
    rng, effect = np.random.default_rng(0), 0.0
    for name, array in values.items():
        signs = rng.choice([-1.0, 1.0], array.shape)
        if array.ndim == 3:  # a matrix must stay symmetric
            signs = signs * signs.mT
        nudged = posterior.log_density({**values, name: array * (1 + 2 * epsilon * signs)})
        effect += float(np.nanmax(np.abs(nudged - exact)))
    return 8 * effect

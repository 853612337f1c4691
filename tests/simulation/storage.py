"""The precision in which draws are kept, and whether it is enough."""

import numpy as np

WEIGHTS = {"float64": 30, "float32": 20} | {f"{digits} digits": 10 for digits in range(4, 9)}

LARGEST_MOVE = 0.05
LARGEST_RMS_MOVE = 0.005
"""In normal scores. This is about the standard error of a mean of 40,000 independent draws."""

LARGEST_EXACT_POWER = 22
"""Float64 holds the powers of ten up to this one exactly."""


def stored(values, storage):
    if storage.endswith("digits"):
        return {name: rounded(x, int(storage.split()[0])) for name, x in values.items()}
    with np.errstate(over="ignore"):
        return {name: x.astype(storage) for name, x in values.items()}


def rounded(numbers, digits):
    """What printing to so many significant digits and reading back gives, but faster."""
    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(numbers)))
        power = 10 ** np.abs(decimals)
        result = np.where(
            decimals >= 0, np.rint(numbers * power) / power, np.rint(numbers / power) * power
        )
    is_inexact = ~(np.abs(decimals) <= LARGEST_EXACT_POWER)
    result[is_inexact] = [float(f"{x:.{digits}g}") for x in numbers[is_inexact].tolist()]
    return result


def digits_suffice(posterior, values, storage):
    """Whether storing the values moves none of their scores by much, nor their rms by a little.

    The values are already float64, so the harm of that is gauged by clearing their last bit.
    """
    if storage == "float64":
        kept = {name: (x.view(np.int64) & ~1).view(float) for name, x in values.items()}
    else:
        kept = {name: x.astype(float) for name, x in stored(values, storage).items()}
    with np.errstate(all="ignore"):
        moves = np.abs(posterior.to_scores(kept) - posterior.to_scores(values))
        rms = np.sqrt(np.mean(moves**2, axis=0))
    return bool(moves.max() <= LARGEST_MOVE and rms.max() <= LARGEST_RMS_MOVE)

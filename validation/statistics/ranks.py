"""Statistics of ranks, which no monotone change of scale can move."""

import numpy as np

from closedform.analytic.arrays import Array


def rank_correlation(a: Array, b: Array) -> float:
    """Spearman's correlation of two continuous columns."""
    return float(np.corrcoef(a.argsort().argsort(), b.argsort().argsort())[0, 1])

"""Triangular factors that keep their digits when a matrix is nearly singular."""

import numpy as np

from closedform.analytic.arrays import Array

EPSILON = float(np.finfo(float).eps)

SYMMETRY_TOLERANCE = 2.5e-3
"""How far two mirrored correlations may differ. At four digits they may be stored a step of 1e-3
apart, and each stands for half a step more."""


def ql_factors(rows: Array) -> tuple[Array, Array]:
    """`rows` as Q L, with Q orthonormal and L lower triangular with a positive diagonal.

    Then LᵀL = rowsᵀ rows. Forming that product instead would square the condition number.
    """
    q, r = np.linalg.qr(rows[:, ::-1])
    signs = np.sign(np.diag(r))
    return (q * signs)[:, ::-1], (r * signs[:, None])[::-1, ::-1]


def has_full_rank(rows: Array) -> bool:
    """Whether the columns are linearly independent, whatever their units."""
    lengths = np.linalg.norm(rows, axis=0)
    return bool(lengths.all() and np.linalg.matrix_rank(rows / lengths) == len(lengths))


def eigenvalue_rounding(size: int) -> float:
    """How far float64's rounding can move an eigenvalue of a matrix with a unit diagonal."""
    return 2 * size * EPSILON


def cholesky_or_nan(matrices: Array) -> tuple[Array, Array]:
    """Factor each of a stack of matrices.

    Returns
    -------
    factors
        Lower triangular, or NaN for a matrix that is not symmetric and positive definite.
    is_singular
        Marks a matrix that float64 cannot tell from a singular one. Its factor is that of a
        positive definite matrix within rounding error of it.
    """
    size = matrices.shape[1]
    with np.errstate(all="ignore"):
        sds = np.sqrt(np.diagonal(matrices, axis1=1, axis2=2))
        unit = matrices / sds[:, :, None] / sds[:, None, :]
        is_valid = np.abs(unit - unit.mT).max(axis=(1, 2)) < SYMMETRY_TOLERANCE
    # NumPy refuses a whole stack if one matrix is bad, so the identity stands in for each of those.
    unit[~is_valid] = np.eye(size)
    smallest, rounding = np.linalg.eigvalsh(unit)[:, 0], eigenvalue_rounding(size)
    is_valid &= smallest > -rounding
    is_singular = smallest < rounding
    # Adding to the diagonal lifts every eigenvalue, until the smallest is clear of rounding.
    lift = np.where(is_singular, 2 * rounding - smallest, 0)
    factors = sds[:, :, None] * np.linalg.cholesky(unit + lift[:, None, None] * np.eye(size))
    factors[~is_valid] = np.nan
    return factors, is_singular & is_valid

"""The kernel Stein test of Chwialkowski, Strathmann and Gretton (2016), as a baseline.

The kernel is the inverse multiquadric, k(x, y) = (c² + |x − y|²)^(−1/2).
"""

import numpy as np

# The wild bootstrap's signs must change slowly beside the chain, or the test rejects too often.
FLIP_CHANCE = 0.02
REPLICATES = 499
ROWS_AT_ONCE = 250


def stein_kernel(x, x_scores, y, y_scores, squared_width):
    """The Stein kernel between each row of x and each row of y. Scores are gradients of log p."""
    squared_distance = np.sum(x**2, axis=1)[:, None] + np.sum(y**2, axis=1) - 2 * x @ y.T
    inverse = 1 / (squared_width + squared_distance)
    # This is (x − y) · (score of x − score of y).
    cross = np.sum(x * x_scores, axis=1)[:, None] + np.sum(y * y_scores, axis=1)
    cross -= x @ y_scores.T + x_scores @ y.T
    derivatives = inverse * (cross + x.shape[1] - 3 * squared_distance * inverse)
    return np.sqrt(inverse) * (x_scores @ y_scores.T + derivatives)


def stein_p_value(points, scores, rng, squared_width):
    """`points` and `scores` are (chain, draw, dimension) arrays, best given whitened."""
    chains, draws, dimension = points.shape
    flips = rng.random((chains, draws, REPLICATES)) < FLIP_CHANCE
    flips[:, 0] = rng.random((chains, REPLICATES)) < 0.5
    signs = np.where(np.logical_xor.accumulate(flips, axis=1), -1, 1).reshape(-1, REPLICATES)
    # The first column of weights gives the statistic itself.
    weights = np.column_stack([np.ones(len(signs)), signs]).astype(np.float32)
    x, scores = (array.reshape(-1, dimension).astype(np.float32) for array in (points, scores))
    statistics = np.zeros(1 + REPLICATES)
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        kernel = stein_kernel(x[rows], scores[rows], x[start:], scores[start:], squared_width)
        # The matrix is symmetric, so what lies right of the diagonal block counts twice.
        kernel[:, ROWS_AT_ONCE:] *= 2
        statistics += np.sum(weights[rows] * (kernel @ weights[start:]), axis=0)
    return float(np.mean(statistics >= statistics[0]))

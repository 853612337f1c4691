"""Seeds come from the names of things, so that nobody chooses them."""

import zlib

import numpy as np


def rng_for(*labels: object) -> np.random.Generator:
    """A generator that depends on its labels alone."""
    return np.random.default_rng([zlib.crc32(str(label).encode()) for label in labels])

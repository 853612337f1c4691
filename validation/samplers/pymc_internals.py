"""The loop inside `pm.sample`, which drives a step method through its undocumented parts.

`pm.sample` itself would compile the method again for every case.
tests/validation/samplers/test_library_internals.py says what a new release has changed.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from closedform.analytic.arrays import Array


class Stepper:
    """Runs one compiled step method again and again, each time from its untuned state.

    Parameters
    ----------
    method
        A class such as `pm.NUTS`.
    variable
        The only free variable of the model in context, which is a vector.
    """

    def __init__(self, method: Any, variable: Any) -> None:
        self._name = variable.name
        self._step = method(initial_point={self._name: np.zeros(variable.type.shape)})
        self._untuned = self._step.sampling_state

    def reset(self, tune: int, draws: int, rng: np.random.Generator) -> None:
        """Forget all tuning, and prepare for a new chain."""
        self._step.sampling_state = self._untuned
        self._step.setup_chain(rng, tune, draws)

    def chain(self, start: Array, tune: int, draws: int) -> Iterator[tuple[Array, dict[str, Any]]]:
        """Tune, and then yield each draw with its statistics. Call `reset` first."""
        point = {self._name: start}
        for _ in range(tune):
            point, _ = self._step.step(point)
        self._step.stop_tuning()
        for _ in range(draws):
            point, (stats,) = self._step.step(point)
            yield point[self._name], stats

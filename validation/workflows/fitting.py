"""Draws from any sampler. PyMC is imported only when one needs it."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from closedform.analytic.arrays import to_columns
from closedform.analytic.family import Family
from closedform.errors import SamplerError
from closedform.validation.cases.case import Case
from closedform.validation.core.draws import DrawTable
from closedform.validation.core.results import Audit
from closedform.validation.samplers.chains import Chains, chain_by_chain
from closedform.validation.samplers.lookup import SamplerLike, load_function
from closedform.validation.samplers.named import EXACT, METHODS
from closedform.validation.samplers.target import Target

if TYPE_CHECKING:
    from closedform.validation.samplers.loading import Loaded


@dataclass(frozen=True, eq=False)
class Problem:
    """A case's posterior, and the PyMC model that should have it."""

    case: Case
    posterior: Family
    model: Any = None
    """The user's, in place of the family's own."""
    renames: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def loaded(self) -> "Loaded":
        from closedform.validation.samplers import loading

        if self.model is None:
            return loading.of_family(self.case, self.posterior)
        return loading.of_user_model(self.model, self.case, self.renames)

    @cached_property
    def target(self) -> Target:
        from closedform.validation.samplers.scaling import make_target

        return make_target(self.loaded.density, self.loaded.packed, self.loaded.start)

    def audit(self) -> Audit:
        from closedform.validation.workflows.auditing.audit import audit

        return audit(self.loaded, self.posterior)

    def draw(
        self, sampler: SamplerLike, draws: int, chains: int, rng: np.random.Generator
    ) -> tuple[DrawTable, float]:
        """The draws, and the seconds that they took."""
        target = None if sampler == EXACT else self.target
        began = time.perf_counter()
        if target is None:
            columns = to_columns(self.posterior.sample(chains * draws, rng))
            return DrawTable(columns, (draws,) * chains), time.perf_counter() - began
        run = run_sampler(sampler, target, draws, chains, rng)
        seconds = time.perf_counter() - began - run.compile_seconds
        return DrawTable.from_chains(target.constrain(run.points), run.stats), seconds


def run_sampler(
    sampler: SamplerLike, target: Target, draws: int, chains: int, rng: np.random.Generator
) -> Chains:
    function = load_function(sampler)
    method = (
        function if isinstance(sampler, str) and sampler in METHODS else chain_by_chain(function)
    )
    with sampler_code():
        return method(target, draws, chains, rng)


@contextmanager
def sampler_code() -> Iterator[None]:
    """Keep a sampler's printing out of our JSON, and its exit status out of ours."""
    try:
        with redirect_stdout(sys.stderr), np.errstate(all="ignore"):
            yield
    except SystemExit as error:
        raise SamplerError(f"the sampler called exit({error.code!r})") from error

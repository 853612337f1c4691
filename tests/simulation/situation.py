"""One whole situation, made from a seed label and an index alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from support.seeds import rng_for

import closedform as cf
from simulation import dynamics, storage
from simulation.cases import random_case
from simulation.chance import pick
from simulation.faults import random_fault
from simulation.layouts import Layout, random_layout
from simulation.posteriors import POSTERIORS, WITH_A_PRECISION, Restated, independent_posterior
from simulation.readers import READERS, Output, random_reader

PRECISION_SAVED_AS = {"tau": 6, "sigma": 3, "sigma2": 1}


@dataclass(frozen=True)
class Situation:
    label: str
    index: int
    case: cf.Case
    traits: list[str]
    posterior: Any
    """The independent one, from `simulation.posteriors`."""
    dynamics: str
    layout: Layout
    storage: str
    reader: str

    @cached_property
    def values(self) -> dict[str, np.ndarray]:
        """The right draws before they are stored, one row each."""
        rng, layout = rng_for(self.label, self.index, "draws"), self.layout
        if self.dynamics == "independent":
            return self.posterior.sample(len(layout.chain), rng)
        shape = layout.chains, layout.steps, self.posterior.dimension
        scores = dynamics.run_chains(self.dynamics, shape, rng)
        return self.posterior.from_scores(scores[layout.chain, layout.step])

    def fault(self, shift, spread):
        """Its element and its kind belong to the situation, whatever the sizes are."""
        rng = rng_for(self.label, self.index, "fault")
        return random_fault(self.posterior.marginals(), {"shift": shift, "spread": spread}, rng)

    def save(self, folder, fault=None):
        """The keyword arguments that give these draws to `cf.check`."""
        values = self.values
        if fault:
            values = fault.applied(values, on_simplex=self.case.family == "dirichlet-multinomial")
        seed = int(rng_for(self.label, self.index, "subsample").integers(2**32))
        is_ensemble = self.dynamics in dynamics.MOVES
        output = Output(
            storage.stored(values, self.storage), self.layout, is_ensemble, folder, seed
        )
        return {"case": self.case} | READERS[self.reader].save(output)

    def description(self):
        return {
            "label": self.label,
            "index": self.index,
            "family": self.case.family,
            "traits": self.traits,
            "shapes": {name: rows.shape[1:] for name, rows in self.values.items()},
            "dynamics": self.dynamics,
            "layout": self.layout.kind,
            "chains": self.layout.chains,
            "draws": self.layout.subsample or len(self.layout.chain),
            "order_known": self.layout.is_order_known,
            "storage": self.storage,
            "digits_suffice": storage.digits_suffice(self.posterior, self.values, self.storage),
            "reader": self.reader,
        }


def make_situation(label, index):
    """The case has a stream of its own, so that one more refused case changes nothing else."""
    rng = rng_for(label, index)
    family = pick(rng, dict.fromkeys(POSTERIORS, 1))
    case, traits = random_case(family, rng_for(label, index, "case"))
    posterior = independent_posterior(case)
    if family in WITH_A_PRECISION and (name := pick(rng, PRECISION_SAVED_AS)) != "tau":
        posterior = Restated(posterior, name)
    sampler, precision = pick(rng, dynamics.WEIGHTS), pick(rng, storage.WEIGHTS)
    is_ensemble = sampler in dynamics.MOVES
    layout = random_layout(posterior.dimension, is_ensemble, rng)
    reader = random_reader(layout, is_ensemble, rng)
    return Situation(label, index, case, traits, posterior, sampler, layout, precision, reader)

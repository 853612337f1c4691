"""Draws set against a posterior. Each step is worked out once, when it is first needed."""

from dataclasses import replace
from functools import cached_property

from closedform.analytic.arrays import all_labels
from closedform.analytic.family import Posterior
from closedform.validation.draws import Draws
from closedform.validation.references import fitted_to
from closedform.validation.results import Cause
from closedform.validation.statistics import integrity
from closedform.validation.statistics.battery import Battery, run_battery
from closedform.validation.statistics.long_run import Batches
from closedform.validation.statistics.uniforms import Uniforms, to_uniforms


class Evidence:
    def __init__(self, draws: Draws, posterior: Posterior) -> None:
        self.posterior = posterior
        self.view = fitted_to(posterior, draws.columns)
        """The posterior of just the elements that the draws have, in the form that they have."""
        columns = {label: draws.columns[label] for label in all_labels(self.view.shapes)}
        self.draws = replace(draws, columns=columns)

    @cached_property
    def uniforms(self) -> Uniforms:
        return to_uniforms(self.draws.columns, self.view)

    @cached_property
    def impossible(self) -> Cause | None:
        """A draw that the posterior rules out. If there is one, there is no battery to run."""
        draws = self.draws
        return integrity.not_finite(draws) or integrity.outside_support(draws, self.uniforms.series)

    @cached_property
    def copied(self) -> Cause | None:
        return integrity.copied(self.draws)

    @cached_property
    def battery(self) -> Battery:
        batches = Batches(self.draws.lengths, self.draws.kind == "walkers")
        return run_battery(self.uniforms.series, self.uniforms.joint, batches)

    @property
    def p_value(self) -> float:
        return 0.0 if self.impossible or self.copied else self.battery.p_value

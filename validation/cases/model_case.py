"""Any model as a case. Its reference is made from its own density."""

import runpy
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from math import prod, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from closedform.analytic.numerical.conditionals import Conditionals
from closedform.analytic.numerical.model import FromModel
from closedform.analytic.numerical.quadrature_reference import Quadrature, by_quadrature
from closedform.analytic.numerical.refusals import DeclinedError, ImproperError
from closedform.errors import InputError, naming, unknown
from closedform.models.target import ModelTarget
from closedform.validation.core.labels import elements_in
from closedform.validation.core.settings import MOST_MODEL_PARAMETERS

# A CDF of n draws has a Monte Carlo error of up to 0.5/√n. Quadrature may add a fifth of that.
LARGEST_ERROR_TIMES_ROOT_N = 0.1


@dataclass(frozen=True, eq=False)
class ModelCase:
    """A model, in place of a family with a prior and data.

    Attributes
    ----------
    target
        Its log density, on the model's own unconstrained scale.
    source
        The model as the user gave it.
    """

    target: ModelTarget = field(repr=False)
    source: Any = field(repr=False)
    name: str

    @classmethod
    def of(cls, model: Any, name: str = "") -> "ModelCase":
        """From a model for which `is_model` holds."""
        with naming(name or "the model"):
            target = model
            if not isinstance(model, ModelTarget):
                # Its library is loaded already, and no other check should have to wait for PyMC.
                target = import_module("closedform.models.adapters.pymc.whole").model_target(model)
            if (size := sum(map(prod, target.shapes.values()))) > MOST_MODEL_PARAMETERS:
                raise InputError(
                    f"{size:,} parameters are past the limit of {MOST_MODEL_PARAMETERS:,}"
                )
        return cls(target, model, name or target.name)

    def reference(self, draws: int, only: Collection[str] | None = None) -> FromModel:
        """Quadrature, if it suffices for so many draws of these elements, or else conditionals."""
        found = self._integrated
        if isinstance(found, Quadrature) and found.error * sqrt(draws) < LARGEST_ERROR_TIMES_ROOT_N:
            chosen = (e for e in elements_in(found).values() if any(map(e.is_named, only or ())))
            if all(element.label in found.marginals for element in chosen):
                return found
        return Conditionals(self.target)

    def quadrature(self, needed_by: str) -> Quadrature:
        """The whole posterior. `needed_by` names the work that cannot go on without it."""
        if isinstance(self._integrated, DeclinedError):
            raise InputError(
                f"{needed_by} needs the posterior by quadrature, which declines {self.name}: "
                f"{self._integrated.reason}. Its draws can still be checked"
            )
        return self._integrated

    @cached_property
    def _integrated(self) -> Quadrature | DeclinedError:
        try:
            return by_quadrature(self.target)
        except DeclinedError as declined:
            return declined
        except ImproperError as improper:
            raise InputError(_improper_text(improper, FromModel(self.target))) from None


def _improper_text(improper: ImproperError, reference: FromModel) -> str:
    row = int(reference.depends_on[:, improper.coordinate].argmax())
    steps = np.abs(improper.direction)
    change = reference.changes_at(reference.model.start, steps)[row, improper.coordinate]
    way = "grows" if change * improper.direction[improper.coordinate] > 0 else "falls"
    return (
        f"the posterior is improper: its density does not die away as {reference.labels[row]} "
        f"{way}. No draws can be right. Give it a proper prior, or more data"
    )


def is_model(thing: object) -> bool:
    """Whether this is a PyMC or Bambi model, or was made by one of our adapters."""
    libraries = (sys.modules[name] for name in ("pymc", "bambi") if name in sys.modules)
    return isinstance(thing, (ModelTarget, *(library.Model for library in libraries)))


def model_in_file(path: Path, name: str) -> ModelCase:
    """Run a Python file, and take the model that has this name, or that this function builds."""
    with naming(path):
        if not path.is_file():
            raise InputError("there is no such file")
        sys.path.insert(0, str(path.resolve().parent))
        try:
            with redirect_stdout(sys.stderr):
                variables = runpy.run_path(str(path), run_name="closedform_model")
                model = variables.get(name)
                model = model() if callable(model) and not is_model(model) else model
        except (Exception, SystemExit) as error:
            raise InputError(f"running it raised {error!r}") from error
        if name not in variables:
            raise unknown(
                "model", name, [key for key, value in variables.items() if is_model(value)]
            )
        if not is_model(model):
            raise InputError(
                f"{name} is a {type(model).__name__}. It must be a PyMC or Bambi model, or come "
                "from cf.from_numpyro or cf.from_log_density"
            )
    return ModelCase.of(model, f"{path.name}:{name}")

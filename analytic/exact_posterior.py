"""The base class of the references that closedform works out for itself."""

from collections.abc import Mapping

from closedform.analytic.distributions import Distribution, Gamma, GammaPower
from closedform.analytic.forms import Form
from closedform.analytic.reference import HasDensity, HasForms


class ExactPosterior(HasDensity, HasForms):
    """A posterior with a density, such as a family or what a slip makes of one.

    A subclass is trusted to keep the contract of `Posterior`. Any other object that a user gives
    has its shapes, marginals and uniforms checked each time.
    """

    forms: tuple[Form, ...] = ()

    @property
    def restated_marginals(self) -> Mapping[str, Distribution]:
        """The marginal of each of the other forms, by its name.

        This covers negative powers of a gamma variable. For any other form, override it.
        """
        return {form.name: self._marginal_of(form) for form in self.forms if not form.is_own}

    def _marginal_of(self, form: Form) -> GammaPower:
        marginal = self.marginals[form.parameter]
        if not isinstance(marginal, Gamma) or form.power >= 0:
            raise NotImplementedError(
                f"{form.name} is not a negative power of a gamma variable, "
                f"so {type(self).__name__} must override restated_marginals"
            )
        return GammaPower(marginal, form.power)

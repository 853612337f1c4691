"""The capabilities of references, and the forms of a parameter."""

import numpy as np
import pytest
from scipy import stats

import closedform as cf
from closedform.analytic import families, reference
from closedform.analytic.exact_posterior import ExactPosterior
from closedform.analytic.forms import FORMS_OF_PRECISION, Form
from closedform.validation.cases.formulas import checked_formula

CAPABILITIES = {
    reference.HasDensity,
    reference.HasEvidence,
    reference.HasExactDraws,
    reference.HasForms,
    reference.HasSlips,
    reference.SimulatesData,
}


def capabilities_of(posterior):
    return {capability for capability in CAPABILITIES if isinstance(posterior, capability)}


class TwoNormals(ExactPosterior):
    """A reference with a density and exact draws that is not a family."""

    shapes = property(lambda _: {"x": (), "y": ()})
    marginals = property(lambda _: {"x": stats.norm(0, 1), "y": stats.norm(0, 3)})

    def to_uniforms(self, values):
        return {name: marginal.cdf(values[name]) for name, marginal in self.marginals.items()}

    def log_density(self, values):
        return sum(marginal.logpdf(values[name]) for name, marginal in self.marginals.items())

    def sample(self, size, rng):
        return {name: marginal.rvs(size, rng) for name, marginal in self.marginals.items()}


def test_a_family_has_every_capability(cavendish):
    assert capabilities_of(cavendish.posterior) == CAPABILITIES


def test_a_formula_has_only_slips():
    formula = checked_formula({"x": stats.norm()})
    assert capabilities_of(formula) == {reference.HasSlips}
    assert reference.forms_of(formula) == ()


def test_a_density_and_exact_draws_are_enough_for_contours(rng):
    posterior = TwoNormals()
    joint = cf.check(posterior.sample(500, rng), posterior).sketch.joint
    x, y = joint.contours[0].T
    # Half of the mass is inside this ellipse. The height comes from 4,000 draws, so it is rough.
    assert np.hypot(x, y / 3) == pytest.approx(stats.chi(2).median(), rel=0.1)


@pytest.mark.parametrize("form", FORMS_OF_PRECISION, ids=lambda form: form.name)
def test_a_form_inverts_and_its_jacobian_is_its_slope(form):
    tau, step = np.array([0.02, 0.7, 40.0]), 1e-6
    assert form.to_parameter(form.from_parameter(tau)) == pytest.approx(tau)
    rise = form.from_parameter(tau + step) - form.from_parameter(tau - step)
    assert np.exp(form.log_jacobian(tau)) == pytest.approx(np.abs(rise) / (2 * step))


def test_a_form_with_no_known_marginal_says_what_to_override():
    posterior = TwoNormals()
    posterior.forms = (Form("x", "x", 1.0, "sd"), Form("x2", "x", 2.0, "variance"))
    with pytest.raises(NotImplementedError, match="override restated_marginals"):
        _ = posterior.restated_marginals


def test_descriptions_that_are_read_from_source_are_the_docstrings():
    for name, description in families.family_descriptions().items():
        assert families.family_class(name).__doc__.startswith(f"{description}.")


@pytest.mark.parametrize(
    ("case", "has_method", "has_notation"),
    [("cavendish", False, True), ("eight-schools", True, False), ("loaded-die", False, False)],
)
def test_a_family_declares_the_sentences_of_its_report(case, has_method, has_notation):
    page = cf.exact(case)._repr_html_()
    assert ("by quadrature" in page, "sum of squares" in page) == (has_method, has_notation)

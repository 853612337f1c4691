"""Any PyMC model becomes a target that agrees with PyMC's own density and gradient."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.tensor as pt
import pytest

from closedform.models.adapters.pymc.whole import model_target

Y = np.array([0.3, -1.2, 0.8, 2.1, 0.1])
X = np.linspace(0, 1, 5)


def labelled_regression():
    pm.modelcontext(None).add_coord("school", ["Choate", "Deerfield"])
    effect = pm.Flat("effect", dims="school")
    group = pm.Data("group", [0, 1, 1, 0, 1])
    pm.Potential("penalty", -(effect**4).sum())
    pm.Normal("y", effect[group], pm.HalfFlat("sd"), observed=pm.Data("data", Y))


def named_axes():
    pm.modelcontext(None).add_coords({"row": range(5), "kind": list("abc")})
    effect = pmd.ZeroSumNormal("effect", core_dims="kind")
    count = pmd.Categorical(
        "count",
        p=pmd.Dirichlet("p", pmd.as_xtensor(np.ones(3), dims=["kind"]), core_dims="kind"),
        core_dims="kind",
    )
    data = pmd.Data("data", Y, dims="row")
    pmd.Normal("y", (effect**2).sum() + count, pmd.HalfNormal("sd"), observed=data)


def single_precision():
    with pytensor.config.change_flags(floatX="float32"):
        pm.Normal("y", pm.Normal("mu"), pm.HalfNormal("sd"), observed=Y)


def imputed():
    with pytest.warns(pm.exceptions.ImputationWarning):
        pm.Poisson("y", pm.Gamma("z", 2, 1, observed=[1, np.nan]), observed=[np.nan, 2])


def constrained():
    pm.Dirichlet("shares", [1, 2, 3], shape=(2, 3))
    pm.Normal("cuts", [-1, 0, 1], transform=pm.distributions.transforms.ordered)
    pm.ZeroSumNormal("contrasts", shape=(2, 3), n_zerosum_axes=2)
    lower = pm.Normal("lower")
    pm.Uniform("between", lower, lower + pm.Exponential("width"), shape=2)


def covariance():
    factor, _, _ = pm.LKJCholeskyCov("factor", n=3, eta=2, sd_dist=pm.Exponential.dist(1))
    pm.MvNormal("y", chol=factor, observed=Y[:3])


def correlation():
    pm.LKJCorr("correlation", n=3, eta=2)


def gaussian_process():
    gp = pm.gp.Marginal(cov_func=pm.gp.cov.ExpQuad(1, pm.Gamma("length", 2, 2)))
    gp.marginal_likelihood("y", X[:, None], Y, sigma=pm.HalfNormal("noise"))


def time_series():
    walk = pm.GaussianRandomWalk("walk", init_dist=pm.Normal.dist(), steps=4)
    noise = pm.AR("noise", pm.Normal("rho", shape=2), init_dist=pm.Normal.dist(), shape=5)
    pm.Normal("y", walk + noise, observed=Y)


def mixture():
    pm.NormalMixture("y", pm.Dirichlet("w", [2, 2]), pm.Normal("mu", shape=2), 1, observed=Y)


def recursion():
    path = pytensor.scan(
        lambda last, rate: rate * last + 1,
        outputs_info=pt.zeros((), "float64"),
        non_sequences=pm.Beta("rate", 2, 2),
        n_steps=5,
        return_updates=False,
    )
    pm.Normal("y", path, observed=Y)


def latent_classes():
    means = pm.Normal("means", shape=3)
    pm.Normal("y", means[pm.Categorical("z", [0.2, 0.3, 0.5], shape=5)], observed=Y)


KINDS = [
    labelled_regression,
    named_axes,
    single_precision,
    imputed,
    constrained,
    covariance,
    correlation,
    gaussian_process,
    time_series,
    mixture,
    recursion,
    latent_classes,
]


def built(write):
    with pm.Model() as model:
        write()
    return model


@pytest.mark.parametrize("write", KINDS)
def test_each_kind_of_model_agrees_with_pymc(write):
    model = built(write)
    target = model_target(model)
    is_continuous = np.ones(target.dim, dtype=bool)
    for name in target.discrete:
        is_continuous[target.coordinates[name]] = False
    points = target.start + np.random.default_rng(0).normal(0, 0.5, (3, target.dim)) * is_continuous
    tolerance = 1e-4 if write is single_precision else 1e-9

    # PyMC's functions run in NumPy, so they share no compiled code with the target.
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        logp, dlogp, initial = model.compile_logp(), model.compile_dlogp(), model.initial_point()
    rows = zip(points, target.log_densities(points), target.gradients(points), strict=True)
    for point, density, gradient in rows:
        theirs = {}
        for rv in model.free_RVs:
            value = model.rvs_to_values[rv]
            part = point[target.coordinates[rv.name]]
            theirs[value.name] = part.reshape(initial[value.name].shape).astype(value.dtype)
        assert np.isfinite(density)
        assert density == pytest.approx(logp(theirs), rel=tolerance)
        assert gradient[is_continuous] == pytest.approx(dlogp(theirs), rel=tolerance, abs=tolerance)
        assert not gradient[~is_continuous].any()

    values = target.constrain(points)
    assert {name: value.shape[1:] for name, value in values.items()} == target.shapes
    assert target.unconstrain(values) == pytest.approx(points, abs=tolerance)

"""A target is centred where its mass is, and scaled so that steps near 1 suit it."""

import numpy as np
import pymc as pm
import pytest

import closedform as cf
from closedform.models.adapters.pymc.flat import FlatModel
from closedform.models.adapters.pymc.target import PyMCTarget
from closedform.models.scaling import standardised


def scaled(model, start):
    flat = FlatModel(model, {rv.name: rv.name for rv in model.free_RVs})
    return standardised(PyMCTarget(np.array(start, dtype=float), flat, flat.pack()))


def normals(mean, sd):
    with pm.Model() as model:
        pm.Normal("x", np.array(mean, dtype=float), np.array(sd, dtype=float))
    return model


@pytest.mark.parametrize(
    ("mean", "sd", "start"),
    [
        ([0, 0], [1e-100, 1e100], [0, 0]),
        ([1e9, -5], [1e-3, 40], [1e9, 0]),
        ([1e6, -1e6], [1, 10], [0, 0]),
    ],
    ids=["extreme sds", "far from zero", "a start far out"],
)
def test_normals_become_nearly_standard(mean, sd, start):
    target = scaled(normals(mean, sd), start)
    centre = target.constrain(target.start)["x"]
    unit = target.constrain(target.start + 1)["x"] - centre
    assert np.all(np.abs(centre - mean) < 4 * np.array(sd))
    assert unit / sd == pytest.approx([1, 1], abs=0.2)


def test_a_start_with_a_gentle_slope_is_kept():
    target = scaled(normals([0, 0], [2, 3]), [1, -2])
    assert target.constrain(target.start)["x"] == pytest.approx([1, -2])


@pytest.mark.parametrize("width", [0, 1e-3, 1, 30, 300, 1e5])
def test_a_funnel_is_not_centred_in_its_neck(width):
    """The density peaks at log_sd = -81, and nearly all of the mass is above -9."""
    with pm.Model() as model:
        pm.Normal("x", 0, pm.math.exp(pm.Normal("log_sd", 0, 3)), shape=9)
    target = scaled(model, [0, *np.linspace(-width, width, 9)])
    centre = target.constrain(target.start)
    assert centre["log_sd"] > -9
    assert np.abs(centre["x"]).max() < 4 * np.exp(centre["log_sd"])


def test_a_start_with_no_density_is_refused():
    with pm.Model() as model:
        pm.HalfNormal("x", default_transform=None)
    with pytest.raises(cf.SamplerError, match="not finite at the start"):
        scaled(model, [-1])

"""A Bambi model's target has the parameters that its fit holds."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from closedform.models.adapters.pymc.whole import model_target

ROWS = 24


def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": rng.normal(size=ROWS),
            "x": rng.normal(5, size=ROWS),
            "kind": list("abc") * (ROWS // 3),
            "site": list("pqrs") * (ROWS // 4),
            "choice": rng.permutation(list("uvw") * (ROWS // 3)),
        }
    )


def varying_slopes():
    model = bmb.Model(bmb.Formula("y ~ x + kind + (kind | site)", "sigma ~ x"), table())
    model.set_alias({"mu": {"x": "slope", "Intercept": "level", "sigma": "spread"}})
    return model


def several_responses():
    return bmb.Model("choice ~ x + kind + (1 | site)", table(), family="categorical")


def nothing_centred():
    return bmb.Model("y ~ x + (1 | site)", table(), center_predictors=False, noncentered=False)


@pytest.mark.parametrize("write", [varying_slopes, several_responses, nothing_centred])
def test_parameters_are_those_that_bambi_makes_of_its_samplers_draws(write):
    model = write()
    target = model_target(model)
    built = model.backend.model
    points = target.start + np.random.default_rng(0).normal(size=(5, target.dim))

    raw = {
        name: (["chain", "draw", *built.named_vars_to_dims.get(name, ())], value[None])
        for name, value in model_target(built).constrain(points).items()
    }
    draws = xr.Dataset(raw, {dim: list(labels) for dim, labels in built.coords.items()})
    for effect in built.deterministics:
        if effect.name + "_offset" in draws:
            (scale,) = (
                name for name in raw if name in (f"{effect.name}_sigma", f"{effect.name}_spread")
            )
            draws[effect.name] = draws[effect.name + "_offset"] * draws[scale]
    tree = xr.DataTree.from_dict({"posterior": draws})
    posterior = model.backend._clean_results(tree, True, False)["posterior"]
    theirs = {name: value.to_numpy()[0] for name, value in posterior.data_vars.items()}

    assert target.shapes == {name: value.shape[1:] for name, value in theirs.items()}
    assert list(target.coordinates) == list(target.shapes)
    for name, value in target.constrain(points).items():
        assert value == pytest.approx(theirs[name])
    assert target.unconstrain(theirs) == pytest.approx(points)
    for name, axes in target.axis_labels.items():
        assert axes == tuple(tuple(posterior[dim].values) for dim in posterior[name].dims[2:])

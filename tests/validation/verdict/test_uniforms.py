"""How rounding is undone. Each KS test here has a false-alarm rate of 1e-6."""

import numpy as np
import pytest
from scipy import special, stats

from closedform.validation.statistics.rounding import Storage, find_storage
from closedform.validation.verdict.uniforms import to_uniforms

LEVEL = 1e-6


class Ridge:
    """y is within `width` of x, or is impossible if it is further than 10 times that."""

    def __init__(self, width):
        self.width, self.shapes, self.marginals = width, {"x": (), "y": ()}, {"x": stats.norm()}

    def to_uniforms(self, values):
        scores = (values["y"] - values["x"]) / self.width
        given_x = np.where(np.abs(scores) < 10, special.ndtr(scores), np.nan)
        return {"x": special.ndtr(values["x"]), "y | x": given_x}

    def draws(self, rng, decimals):
        x = rng.normal(size=20_000)
        return {"x": x.round(decimals), "y": rng.normal(x, self.width).round(decimals)}


def uniforms_of(columns, posterior):
    found = to_uniforms(columns, posterior, {k: find_storage(x) for k, x in columns.items()})
    return {str(k): u for k, u in found.series.items()}, list(map(str, found.too_coarse))


def is_uniform(values):
    return stats.kstest(values, "uniform").pvalue > LEVEL


def test_a_rounded_marginal_becomes_exactly_uniform(rng):
    columns = Ridge(1).draws(rng, decimals=1)
    assert is_uniform(uniforms_of(columns, Ridge(1))[0]["x"])
    assert not is_uniform(special.ndtr(columns["x"]))


@pytest.mark.parametrize(("width", "too_coarse"), [(0.1, []), (0.01, ["y | x"]), (1e-4, ["y | x"])])
def test_a_conditional_is_kept_only_while_its_digits_suffice(width, too_coarse, rng):
    series, found = uniforms_of(Ridge(width).draws(rng, decimals=2), Ridge(width))
    assert found == too_coarse
    assert all(map(is_uniform, series.values()))


def test_digits_far_coarser_than_the_support_never_make_a_draw_impossible(rng):
    for _ in range(20):
        assert uniforms_of(Ridge(1e-4).draws(rng, decimals=2), Ridge(1e-4))[1] == ["y | x"]


def test_rounding_excuses_neither_a_wild_draw_nor_an_impossible_one(rng):
    columns = Ridge(0.1).draws(rng, decimals=3)
    columns["y"][5] = round(columns["x"][5] + 0.8, 3)
    assert uniforms_of(columns, Ridge(0.1))[0]["y | x"][5] > 1 - 1e-12
    columns["y"][9] = round(columns["x"][9] + 2, 3)
    assert np.flatnonzero(np.isnan(uniforms_of(columns, Ridge(0.1))[0]["y | x"])).tolist() == [9]


def test_one_draw_that_is_far_narrower_than_its_digits_is_not_extreme(rng):
    """At x = 0 this ridge is a million times narrower than the rounding."""

    class Neck(Ridge):
        def to_uniforms(self, values):
            x, y = values["x"], values["y"]
            widths = np.where(np.abs(x) < 0.002, 1e-9, 1.0)
            return {"x": special.ndtr(x), "y | x": special.ndtr((y - x) / widths)}

    columns = Ridge(1).draws(rng, decimals=3)
    columns = {name: x[np.abs(columns["x"]) > 0.01] for name, x in columns.items()}
    columns["x"][7], columns["y"][7] = 0.0, 0.001
    assert 1e-6 < uniforms_of(columns, Neck(1))[0]["y | x"][7] < 1 - 1e-6


def test_the_same_draws_get_the_same_uniforms(rng):
    columns = Ridge(0.1).draws(rng, decimals=2)
    first, second = (uniforms_of(columns, Ridge(0.1))[0] for _ in range(2))
    assert all(np.array_equal(first[key], second[key]) for key in first)


@pytest.mark.parametrize("value", [1000.0, -1000.0, 999.999, 1234.56, 1e-7])
def test_an_interval_holds_just_the_numbers_that_print_as_its_value(value):
    (least,), (greatest,) = Storage(digits=6).interval(np.array([value]))
    nudge = (greatest - least) / 1000
    assert {float(f"{x:.6g}") for x in (least + nudge, greatest - nudge)} == {value}
    assert value not in {float(f"{x:.6g}") for x in (least - nudge, greatest + nudge)}

"""The plots and conveniences that belong to the lessons alone."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

import closedform as cf
from closedform.plots import EXACT, MUTED, SIMULATED, WARNING, Panel, Plot

type Array = NDArray[np.float64]
type Sampler = str | Callable[..., Any]

SEED = 0
"""The seed is fixed, so that a whole class sees the same pictures."""
ONE_TAB_AT_A_TIME = threading.Lock()
"""marimo gives each browser tab a thread, and PyTensor is not thread-safe."""

STEPS_IN_A_TRACE = 300
LAGS = 60
MOST_DOTS = 2000
MOST_DIVERGENCES = 300


def run(case: cf.Case | str, sampler: Sampler, draws: int, chains: int = 4) -> cf.Result:
    """`cf.run`, with the lessons' seed."""
    with ONE_TAB_AT_A_TIME:
        return cf.run(case, sampler, draws=draws, chains=chains, seed=SEED)


def sample(case: cf.Case | str, sampler: Sampler, draws: int, chains: int = 4) -> cf.Draws:
    """`cf.sample`, with the lessons' seed, so these are the draws that `run` judges."""
    with ONE_TAB_AT_A_TIME:
        return cf.sample(case, sampler, draws=draws, chains=chains, seed=SEED)


def pasted_case(family: str, prior: Mapping[str, float], y: str, **data: float) -> cf.Case | str:
    """The case for the numbers that a student pasted as `y`, or else what is wrong with them."""
    text = y.strip(" \t\r\n,;[]")
    # Where spaces part the numbers, a comma inside one may be a decimal comma, and is refused.
    separator = r",?[\s;]+" if re.search(r"[\s;]", text) else ","
    try:
        numbers = [float(word) for word in re.split(separator, text) if word]
    except ValueError:
        return "The data must be numbers with decimal points, such as 3.1, 4.6."
    try:
        return cf.Case(family, prior, {"y": numbers, **data})
    except cf.InputError as error:
        return f"{error}."


def source_of(sampler: str) -> Panel:
    """The name and the code of a sampler in the gallery."""
    return Panel(Markup("<p><b>{}</b></p><pre>{}</pre>").format(sampler, cf.source_of(sampler)))


def curves(
    title: str, name: str, exact: cf.Distribution, *others: cf.Distribution, data: ArrayLike = ()
) -> Plot:
    """An exact density in orange, others dashed in grey, and the data as dots."""
    everything = (exact, *others)
    x = np.unique([np.linspace(one.ppf(0.002), one.ppf(0.998), 120) for one in everything])
    heights = [np.exp(one.logpdf(x)) for one in everything]
    top = np.max(heights)
    plot = Plot(title, np.r_[x, data], [0, top], name, y_ticks=False, size=(420, 230))
    for height in heights[1:]:
        plot.line(x, height, MUTED, dashed=True)
    plot.line(x, heights[0], EXACT)
    return plot.dots(data, np.full(np.size(data), 0.03 * top), MUTED, size=8, opacity=0.8)


def on_a_grid(
    name: str, exact: cf.Distribution, x: Array, weights: Array, span: Sequence[float]
) -> Plot:
    """Weights at the evenly spaced points `x`, as bars under the exact density."""
    step = x[1] - x[0]
    edges = np.append(x - step / 2, x[-1] + step / 2)
    heights = weights / weights.sum() / step
    fine = np.linspace(span[0], span[1], 200)
    density = np.exp(exact.logpdf(fine))
    plot = Plot("Grid", span, [0, max(heights.max(), density.max())], name, y_ticks=False)
    return plot.bars(edges, heights, SIMULATED).line(fine, density, EXACT)


def start_of_trace(chain: Array, name: str) -> Plot:
    """The first draws of a chain, with none left out."""
    steps = np.arange(1, STEPS_IN_A_TRACE + 1)
    plot = Plot(f"The first draws of {name}", steps, chain, "draw")
    return plot.line(steps, chain[:STEPS_IN_A_TRACE], SIMULATED, width=1)


def autocorrelation(chain: Array) -> Plot:
    """A chain's correlation with itself at each lag."""
    plot = Plot("Autocorrelation", [0, LAGS], [-0.1, 1], "lag").level(0, MUTED)
    return plot.bars(np.arange(LAGS + 1), array_stats.autocorr(chain)[:LAGS], SIMULATED)


def running_mean(chain: Array, exact: cf.Distribution, ess: float) -> Plot:
    """The mean so far, in a band of two Monte Carlo errors about the exact mean."""
    counts = np.unique(np.geomspace(30, len(chain), 200).astype(int))
    means = np.cumsum(chain)[counts - 1] / counts
    mean, sd = exact.mean(), exact.std()
    ess_so_far = ess * counts / len(chain)
    error = sd / np.sqrt(ess_so_far)
    x = np.log10(counts)
    plot = Plot("Running mean", x, [mean - sd, mean + sd], "draws", log_x=True, size=(660, 240))
    plot.band(x, mean - 2 * error, mean + 2 * error, EXACT).level(mean, EXACT)
    return plot.line(x, means, SIMULATED)


def funnel(title: str, draws: cf.Draws, colour: str = SIMULATED) -> Plot:
    """The first school's effect against tau, with divergent transitions in purple."""
    effect = draws.values["theta"][..., 0].ravel()
    log_tau = np.log10(draws.values["tau"]).ravel()
    plot = Plot(title, [-15, 35], [-2.2, 1.5], "theta[0]", log_y=True, size=(330, 280))
    stride = max(len(effect) // MOST_DOTS, 1)
    plot.dots(effect[::stride], log_tau[::stride], colour)
    diverged = np.flatnonzero((draws.stats or {}).get("diverging", []))[:MOST_DIVERGENCES]
    return plot.dots(effect[diverged], log_tau[diverged], WARNING, size=5, opacity=0.9)

"""What the lessons call. The formulas, tests and figures are the library's own."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from markupsafe import Markup, escape

from closedform.analytic.arrays import Array
from closedform.analytic.distributions import Distribution
from closedform.reports import figures
from closedform.reports.figures import Figure
from closedform.reports.html import fragment, macros
from closedform.reports.svg import EXACT, MUTED, SIMULATED, WARNING, Plot
from closedform.validation.cases.case import Case
from closedform.validation.cases.exact import describe_exact
from closedform.validation.cases.inline import parse_value
from closedform.validation.core.defaults import ALPHA
from closedform.validation.core.draws import DrawTable
from closedform.validation.core.errors import InputError
from closedform.validation.core.results import Origin, Result
from closedform.validation.execution.workers import ONE_AT_A_TIME
from closedform.validation.samplers.lookup import SamplerLike, caveat_of, load_function
from closedform.validation.samplers.named import BROKEN
from closedform.validation.verdict.blame import with_blame
from closedform.validation.verdict.decision import Judge
from closedform.validation.verdict.evidence import Evidence
from closedform.validation.verdict.measurements import measure
from closedform.validation.verdict.sketches import marginal_sketch
from closedform.validation.workflows.fitting import Problem

PANEL = (420, 230)


@dataclass(frozen=True)
class Panel:
    """Some HTML, which marimo and Jupyter both show."""

    html: str

    def _repr_html_(self) -> str:
        return self.html


def show(*parts: Figure | Panel | str) -> Panel:
    """Figures, tables and sentences, one below the other."""
    return Panel(fragment(parts))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Panel:
    lines = ["<tr>" + "".join(f"<th>{escape(heading)}" for heading in headings)]
    for row in rows:
        cells = (f"{cell:#.3g}" if isinstance(cell, float) else cell for cell in row)
        lines.append("<tr>" + "".join(f"<td>{escape(cell)}" for cell in cells))
    return Panel(f'<div class="scroll"><table>{"".join(lines)}</table></div>')


def update(case: Case) -> Panel:
    """The case's update, with the numbers filled in."""
    return Panel(str(macros().steps(describe_exact(case).update)))


def pasted_case(family: str, prior: Mapping[str, float], y: str, **data: float) -> Case | str:
    """The case for a student's own numbers, or else what is wrong with them."""
    try:
        if ":" in y:  # which would name a file
            raise InputError("The data must be numbers")
        return Case(family, prior, {"y": parse_value("The data", y.strip()), **data})
    except InputError as error:
        return f"{error}."


def sample(
    case: Case, sampler: SamplerLike, draws: int, chains: int = 4
) -> tuple[DrawTable, Result]:
    """Draws and their verdict. The seed is fixed, so that a class sees the same pictures."""
    problem = Problem(case, case.posterior)
    with ONE_AT_A_TIME:  # each browser tab is a thread
        sampled, _ = problem.draw(sampler, draws, chains, np.random.default_rng(0))
        audit = problem.audit()
    decision = Judge(Evidence(sampled, case.posterior), ALPHA).decide()
    judgement = with_blame(decision.judgement, audit, caveat_of(sampler))
    return sampled, Result.of(Origin(), judgement, measure(decision))


def source_of(name: str) -> Panel:
    """The code of a broken sampler in the gallery."""
    code = inspect.getsource(load_function(name)).removeprefix("@chain\n")
    return Panel(
        Markup("<p><b>{}</b>: {}.</p><pre>{}</pre>").format(name, BROKEN[name].description, code)
    )


def curves(
    title: str, name: str, exact: Distribution, *others: Distribution, data: Any = ()
) -> Plot:
    """An exact density in orange, others dashed in grey, and the data as dots."""
    everything = (exact, *others)
    x = np.unique([np.linspace(d.ppf(0.002), d.ppf(0.998), 120) for d in everything])
    heights = [np.exp(d.logpdf(x)) for d in everything]
    plot = Plot(title, np.r_[x, data], [0, np.max(heights)], name, y_ticks=False, size=PANEL)
    for height in heights[1:]:
        plot.line(x, height, MUTED, dashed=True)
    return plot.line(x, heights[0], EXACT).dots(
        data, np.full(len(data), 0.03 * np.max(heights)), MUTED, 8, opacity=0.8
    )


def densities(
    name: str, results: Mapping[str, Result], span: Sequence[float] | None = None
) -> list[Plot]:
    """The draws of one parameter under its exact density, for each result by title."""
    return [
        figures.density(next(m for m in result.sketch.marginals if m.name == name), title, span)
        for title, result in results.items()
    ]


def on_a_grid(result: Result, x: Array, weights: Array, span: Sequence[float]) -> Plot:
    """Weights at the evenly spaced points `x`, under the exact density of the first parameter."""
    step = x[1] - x[0]
    bars = {
        "edges": np.r_[x - step / 2, x[-1] + step / 2],
        "heights": weights / weights.sum() / step,
    }
    return figures.density(replace(result.sketch.marginals[0], **bars), "Grid", span)


def start_of_trace(chain: Array, name: str) -> Plot:
    steps = np.arange(1, 301)
    return Plot(f"The first draws of {name}", steps, chain, "draw").line(
        steps, chain[:300], SIMULATED, 1
    )


def autocorrelation(chain: Array) -> Plot:
    plot = Plot("Autocorrelation", [0, 60], [-0.1, 1], "lag").level(0, MUTED)
    return plot.bars(np.arange(61), array_stats.autocorr(chain)[:60], SIMULATED)


def running_mean(chain: Array, exact: Distribution, ess: float) -> Plot:
    """With the band that two Monte Carlo errors make about the exact mean."""
    counts = np.unique(np.geomspace(30, len(chain), 200).astype(int))
    means, mean, sd = np.cumsum(chain)[counts - 1] / counts, exact.mean(), exact.std()
    x, error = np.log10(counts), sd * np.sqrt(len(chain) / ess / counts)
    plot = Plot("Running mean", x, [mean - sd, mean + sd], "draws", log_x=True, size=(660, 240))
    return (
        plot.band(x, mean - 2 * error, mean + 2 * error, EXACT)
        .level(mean, EXACT)
        .line(x, means, SIMULATED)
    )


def funnel(title: str, draws: DrawTable, colour: str = SIMULATED) -> Plot:
    """The first school's effect against tau, with divergent transitions in purple."""
    x, y = draws.columns["theta[0]"], np.log10(draws.columns["tau"])
    plot = Plot(title, [-15, 35], [-2.2, 1.5], "theta[0]", log_y=True, size=(330, 280))
    stride = max(draws.size // 2000, 1)
    plot.dots(x[::stride], y[::stride], colour)
    diverged = np.flatnonzero(draws.stats.get("diverging", []))[:300]
    return plot.dots(x[diverged], y[diverged], WARNING, size=5, opacity=0.9)


def marginal(name: str, draws: DrawTable, exact: Distribution) -> Plot:
    return figures.density(marginal_sketch(name, draws, exact))

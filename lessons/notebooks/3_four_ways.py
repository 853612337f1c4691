import marimo

app = marimo.App(app_title="3. One posterior four ways")

with app.setup:
    import marimo as mo
    import numpy as np
    from scipy import stats

    import closedform as cf
    from closedform import plots
    from closedform.lessons import kit


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 3. One posterior four ways

    **Does a posterior get narrower if you run the sampler for longer?**

    A posterior is prior times likelihood, divided by whatever makes it integrate to one. There are
    four ways round that integral.

    1. **Formula.** Recognise the product as a known distribution, as in lesson 2. It is exact, and
       seldom possible.
    2. **Grid.** Evaluate the product at many points and divide by the sum. With $g$ points an axis,
       $d$ parameters cost $g^d$ evaluations.
    3. **Independent draws.** Draw $\tau$, then $\mu$ given $\tau$. The mean of $N$ draws is off by
       about $\text{sd} / \sqrt N$, in any dimension, but you need the formula first.
    4. **NUTS.** Take correlated draws, using only the product and its gradient. This is what PyMC does
       for models that have no formula.

    The data are Michelson's speeds of light, in km/s above 299,000. Move one slider at a time.
    """)
    return


@app.cell
def _():
    speeds = cf.load_case("michelson").posterior.y - 299_000
    prior = {"mu0": 800, "lambda0": 0.5, "a0": 2, "b0": 8000}
    with mo.status.spinner(title="Compiling the PyMC model, once"):
        kit.run(cf.Case("normal-gamma", prior, {"y": speeds}), "nuts", 10)
    return prior, speeds


@app.cell
def _():
    count = mo.ui.slider(steps=[3, 5, 10, 25, 50, 100], value=5, label="Data", show_value=True)
    draws = mo.ui.slider(
        steps=[25, 100, 400, 1600, 6400], value=100, label="Draws a chain", show_value=True
    )
    mo.hstack([count, draws], justify="start", wrap=True)
    return count, draws


@app.cell
def _(count, prior, speeds):
    y = speeds[: count.value]
    case = cf.Case("normal-gamma", prior, {"y": y})
    grid = np.linspace(600, 1150, 111)
    mu, tau = np.meshgrid(grid, np.linspace(2e-6, 6e-4, 150))
    log_prior = case.posterior.counting_data(0).log_density({"mu": mu, "tau": tau})
    log_product = log_prior + stats.norm.logpdf(y[:, None, None], mu, tau**-0.5).sum(axis=0)
    weights = np.exp(log_product - log_product.max()).sum(axis=0)
    return case, grid, weights


@app.cell
def _(case, draws, grid, weights):
    results = {
        name: kit.run(case, sampler, draws.value)
        for name, sampler in [("Independent draws", "exact"), ("NUTS", "nuts")]
    }
    exact, span = case.posterior.mu, [720, 1020]
    grid_mean = np.average(grid, weights=weights)
    grid_sd = np.average((grid - grid_mean) ** 2, weights=weights) ** 0.5
    rows = [
        ["Formula", f"{exact.mean():.2f}", f"{exact.std():.2f}", "none"],
        ["Grid", f"{grid_mean:.2f}", f"{grid_sd:.2f}", "none"],
    ]
    pictures = [kit.on_a_grid("mu", exact, grid, weights, span)]
    for name, result in results.items():
        pictures.append(plots.density(result, "mu", title=name, span=span))
        mean, sd = result.parameters[0].moments
        rows.append([name, f"{mean.simulated:.2f}", f"{sd.simulated:.2f}", f"± {mean.error:.2f}"])
    plots.show(
        plots.Figure(
            "The formula is the orange curve in each, and the computation is blue.",
            pictures,
        ),
        plots.table(["", "Mean of mu", "Posterior sd", "Monte Carlo error of the mean"], rows),
    )
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    More data shrink the posterior sd. More draws shrink only the Monte Carlo error: they give a sharper
    picture of the same uncertainty.

    ## Exercise

    A posterior has sd 8, and your estimate of its mean has a Monte Carlo error of 0.4. You run four
    times as long. What happens to each? What would halve the 8?

    /// details | Answer
    The Monte Carlo error halves to 0.2, and the posterior sd stays at 8. To halve that takes about
    four times as much **data**.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

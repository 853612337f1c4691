import marimo

app = marimo.App(app_title="5. Why plain KS rejects a correct chain")

with app.setup:
    import marimo as mo
    import numpy as np
    from scipy import stats

    import closedform as cf
    from closedform import plots


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 5. Why plain KS rejects a correct chain

    **Your sampler is right, and `scipy.stats.kstest` gives p = 0.000001. Who is lying?**

    The Kolmogorov–Smirnov statistic $D$ is the largest gap between the draws' empirical CDF and the
    exact one. At each point the empirical CDF is a mean of zeros and ones, so by lesson 4 its error
    goes like $1/\sqrt{\text{ESS}}$. The test assumes $1/\sqrt N$:

    $$P(D > d) \approx 2 e^{-2 N d^2}$$

    With correlated draws, an ordinary gap therefore looks extraordinary. **Thinning** keeps every
    $k$-th draw. Too little of it leaves the false alarms, and too much throws away the evidence.

    closedform keeps every draw and puts a measured ESS in place of $N$. It also tests location, spread
    and tails directly, which KS is slow to notice, and shares one false-alarm rate among them all.

    Below are 60 chains of 2,000 draws, each tested at the 5% level against a standard normal. With no
    shift they are correct, and about 3 should be rejected. With a shift they all should be.
    """)
    return


@app.cell
def _():
    rho = mo.ui.slider(
        steps=[0, 0.5, 0.8, 0.9, 0.95], value=0.8, label="Autocorrelation", show_value=True
    )
    thin = mo.ui.slider(
        steps=[2, 5, 10, 25, 100], value=25, label="Keep one draw in", show_value=True
    )
    shift = mo.ui.slider(0, 0.5, step=0.05, value=0, label="Shift, in sds", show_value=True)
    mo.hstack([rho, thin, shift], justify="start", wrap=True)
    return rho, shift, thin


@app.cell
def _(rho, shift, thin):
    chains = np.random.default_rng(0).standard_normal((60, 2000))
    for t in range(1, 2000):
        chains[:, t] = rho.value * chains[:, t - 1] + np.sqrt(1 - rho.value**2) * chains[:, t]
    chains += shift.value

    def ks_rejects(draws):
        return stats.kstest(draws, stats.norm.cdf, axis=1, method="asymp").pvalue < 0.05

    results = [cf.check(cf.Draws({"x": x}), {"x": stats.norm()}, alpha=0.05) for x in chains]
    rejections = {
        "Plain KS": ks_rejects(chains),
        "KS after thinning": ks_rejects(chains[:, :: thin.value]),
        "closedform": [result.verdict == "fail" for result in results],
    }
    plot, plain_band = plots.ecdf(results[0], "x"), stats.kstwo.isf(0.05, 2000)
    plots.show(
        plots.table(
            ["Test", "False alarms" if shift.value == 0 else "Faults caught"],
            [[name, f"{np.sum(rejected)} of 60"] for name, rejected in rejections.items()],
        ),
        plots.Figure(
            "The first chain. Plain KS rejects outside the grey lines. The orange band allows for autocorrelation.",
            [plot.level(plain_band, plots.MUTED).level(-plain_band, plots.MUTED)],
        ),
    )
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Set the autocorrelation to 0.9, and find the least thinning that gives honest false alarms. Then set
    the shift to 0.3. Why can no fixed amount of thinning be right for every sampler?

    /// details | Answer
    It takes about one draw in 25, near the factor $(1 + 0.9)/(1 - 0.9) = 19$ of lesson 4. That leaves
    80 draws, which miss the shift more often than the whole chain does. The factor belongs to the
    sampler and the posterior: it is near 1 for NUTS and in the hundreds for a badly tuned Metropolis,
    so it has to be measured.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

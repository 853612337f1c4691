import marimo

app = marimo.App(app_title="7. The funnel")

with app.setup:
    import marimo as mo

    import closedform as cf
    from closedform import plots
    from closedform.lessons import kit


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 7. The funnel

    **NUTS reports that one transition in a hundred diverged. Can you ignore them?**

    Eight schools each estimate a coaching effect $\theta_j$, and the effects come from one normal:
    $\theta_j \sim N(\mu, \tau^2)$. Here $\tau$ is an sd. As $\tau$ shrinks, every $\theta_j$ is
    squeezed to within $\tau$ of $\mu$, so the posterior is a funnel.

    NUTS follows a path in steps of one size $\epsilon$. In a valley of width $w$ those steps are
    stable only if $\epsilon < 2w$. A step that suits the mouth overshoots in the neck, the energy
    blows up, and NUTS reports a **divergence** and turns back. So divergences mark the edge of a region
    that the chain cannot enter.

    The cure is to sample $z_j \sim N(0, 1)$ and set $\theta_j = \mu + \tau z_j$. It is the same
    posterior, but this **non-centred** form has the same width at every $\tau$.

    Given $\tau$ the model is Gaussian, so one integral gives the exact answer to compare with.
    """)
    return


@app.cell
def _():
    cases = {"centred": "eight-schools-centered", "non-centred": "eight-schools"}

    def fitted(case, length):
        draws = kit.sample(case, "nuts", length)
        density = plots.density(cf.check(draws, case, only="tau"), "tau")
        return draws, kit.run(case, "nuts", length), density

    with mo.status.spinner(title="Compiling both models and sampling them"):
        exact = kit.sample("eight-schools", "exact", 500)
        runs = {
            (form, length): fitted(case, length)
            for form, case in cases.items()
            for length in (1000, 5000, 20000)
        }
    return exact, runs


@app.cell
def _():
    form = mo.ui.radio(["centred", "non-centred"], value="centred", label="Model", inline=True)
    length = mo.ui.slider(
        steps=[1000, 5000, 20000], value=5000, label="Draws a chain", show_value=True
    )
    mo.hstack([form, length], justify="start", wrap=True)
    return form, length


@app.cell
def _(exact, form, length, runs):
    draws, result, density = runs[form.value, length.value]
    lowest, tau = draws.values["tau"].min(), cf.load_case("eight-schools").posterior.tau
    plots.show(
        plots.Figure(
            "tau, on a log scale, against the first school's effect. Divergences are purple.",
            [kit.funnel("Exact", exact, plots.EXACT), kit.funnel(f"NUTS, {form.value}", draws)],
        ),
        f"{result.trajectories.divergences:,} of {result.draws:,} transitions diverged. The lowest tau was {lowest:.2g}, and {tau.cdf(lowest):.1%} of the exact posterior lies below that.",
        plots.Figure(
            "The draws of tau under its exact density. Purple marks any region that they never reached.",
            [density],
        ),
        f"Verdict: {result.verdict}. {result.summary}",
    )
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    You want the probability that the schools hardly differ, say $\tau < 0.25$. What does the centred
    run say, and does running longer help? Why are the non-centred run's few divergences less worrying?

    /// details | Answer
    The exact answer is 5%. The centred run says zero or close to it, and a longer run keeps the same
    step size, so it meets the same wall. The non-centred divergences are scattered at large $\tau$ and
    fence nothing off. Count matters less than place, and here the exact answer confirms it.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

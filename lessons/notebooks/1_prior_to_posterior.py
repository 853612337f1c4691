import marimo

app = marimo.App(app_title="1. From prior to posterior")

with app.setup:
    import marimo as mo

    import closedform as cf
    from closedform import plots
    from closedform.lessons import kit


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 1. From prior to posterior

    **You believe that a quantity is near 0. An instrument reads 4. What should you believe now?**

    Call the quantity $\mu$. The prior is $\mu \sim N(\mu_0, s_0^2)$, and the reading is
    $y \sim N(\mu, \sigma^2)$ with $\sigma$ known. Bayes' rule multiplies the two densities, so
    their exponents add:

    $$\log p(\mu \mid y) = -\frac{(\mu - \mu_0)^2}{2 s_0^2} - \frac{(y - \mu)^2}{2 \sigma^2} + c$$

    That is a quadratic in $\mu$, so the posterior is normal too. Its precision (one over its
    variance) is the coefficient of $-\mu^2/2$, and its mean is where the slope is zero:

    $$\frac{1}{s_n^2} = \frac{1}{s_0^2} + \frac{1}{\sigma^2} \qquad
    \mu_n = s_n^2 \left( \frac{\mu_0}{s_0^2} + \frac{y}{\sigma^2} \right)$$

    **Precisions add, and the mean is an average weighted by them.** Try to make the prior win.
    """)
    return


@app.cell
def _():
    sd0 = mo.ui.slider(0.2, 5, step=0.1, value=2.0, label="Prior sd", show_value=True)
    sigma = mo.ui.slider(0.2, 5, step=0.1, value=1.5, label="Noise sd", show_value=True)
    mo.hstack([sd0, sigma], justify="start", wrap=True)
    return sd0, sigma


@app.cell
def _(sd0, sigma):
    prior = {"mu0": 0, "sd0": sd0.value}
    one = cf.Case("normal-mean", prior, {"y": [4], "sigma": sigma.value})
    before = one.posterior.counting_data(0).mu
    plots.show(
        plots.Figure(
            "The prior is dashed, the reading is a dot, and the posterior is orange.",
            [kit.curves("One observation", "mu", one.posterior.mu, before, data=[4])],
        ),
        plots.update(cf.exact(one)),
    )
    return before, prior


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Many observations

    With $n$ readings the exponent holds $\sum_i (y_i - \mu)^2$. Write each difference as
    $(y_i - \bar y) + (\bar y - \mu)$. The cross terms sum to zero, which leaves

    $$\sum_i (y_i - \mu)^2 = \underbrace{\sum_i (y_i - \bar y)^2}_{S} + n (\bar y - \mu)^2$$

    $S$ does not contain $\mu$, so it joins the constant. The data act as one reading $\bar y$ with
    precision $n / \sigma^2$: **the sample mean is sufficient.** Paste your own numbers, then scatter
    them about their mean and watch what changes.
    """)
    return


@app.cell
def _():
    numbers = mo.ui.text_area(
        value="3.1, 4.6, 2.8, 5.0, 4.5", label="Your data", full_width=True, rows=2, debounce=300
    )
    scatter = mo.ui.slider(
        0, 3, step=0.25, value=1, label="Scatter about the mean", show_value=True
    )
    mo.vstack([numbers, scatter])
    return numbers, scatter


@app.cell
def _(before, numbers, prior, scatter, sigma):
    def scattered(case):
        y, mean = case.posterior.y, float(case.posterior.y_bar)
        y = mean + scatter.value * (y - mean)
        case = cf.Case("normal-mean", prior, {"y": y, "sigma": sigma.value})
        plot = kit.curves(f"{len(y)} observations", "mu", case.posterior.mu, before, data=y)
        caption = f"S is {case.posterior.S:.3g}, and the posterior takes no notice."
        return plots.show(plots.Figure(caption, [plot]), plots.update(cf.exact(case)))

    mine = kit.pasted_case("normal-mean", prior, numbers.value, sigma=sigma.value)
    plots.show(mine) if isinstance(mine, str) else scattered(mine)
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    The prior sd is 1 and the noise sd is 3. How many readings does it take before the data weigh as
    much as the prior? What is the posterior sd then?

    /// details | Answer
    Nine. Each reading has precision $1/9$, and the prior has precision 1. The total is then 2, so the
    posterior sd is $1/\sqrt 2 \approx 0.71$, whatever the readings are.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

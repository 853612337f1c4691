import marimo

app = marimo.App(app_title="4. Monte Carlo error")

with app.setup:
    import marimo as mo
    import numpy as np

    import closedform as cf
    from closedform import plots
    from closedform.lessons import kit


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 4. Monte Carlo error

    **You have 20,000 draws. How many do you really have?**

    Metropolis proposes a random step, and takes it with probability $\min(1, p_\text{new} /
    p_\text{old})$. Otherwise it repeats the old point. Neighbouring draws are therefore alike. If
    draws $k$ apart have correlation $\rho_k$, the variance of their mean gains a covariance for every
    pair:

    $$\text{Var}(\bar x) \approx \frac{\text{sd}^2}{N} \left( 1 + 2 \sum_{k \ge 1} \rho_k \right)
    = \frac{\text{sd}^2}{\text{ESS}}$$

    The **effective sample size** is the number of independent draws that would do as well. Tiny steps
    are always taken but go nowhere, and huge ones are refused. Find the step size with the best ESS.
    """)
    return


@app.cell
def _():
    case = cf.load_case("known-mean")
    with mo.status.spinner(title="Compiling the PyMC model, once"):
        kit.run(case, "reference-metropolis", 10)
    return (case,)


@app.cell
def _():
    size = mo.ui.slider(
        steps=[0.1, 0.3, 1, 2.4, 6, 20, 60], value=0.3, label="Step size", show_value=True
    )
    length = mo.ui.slider(steps=[1000, 5000, 20000], value=20000, label="Draws", show_value=True)
    bug = mo.ui.switch(value=False, label="Forget the Jacobian")
    mo.hstack([size, length, bug], justify="start", wrap=True)
    return bug, length, size


@app.cell
def _(bug, case, length, size):
    def metropolis(target, draws, rng):
        def log_density(x):
            return target.log_density(x) - (target.log_jacobian(x) if bug.value else 0)

        warm_up = 500
        x, chain = target.start, []
        for _ in range(warm_up + draws):
            proposal = x + size.value * rng.standard_normal(target.dim)
            if np.log(rng.random()) < log_density(proposal) - log_density(x):
                x = proposal
            chain.append(x)
        return np.array(chain[warm_up:])

    tau = kit.sample(case, metropolis, length.value, chains=1).values["tau"][0]
    result = kit.run(case, metropolis, length.value, chains=1)
    plots.show(
        f"{(tau[1:] != tau[:-1]).mean():.0%} of the steps were taken, and the ESS is {result.ess:,.0f}.",
        plots.Figure(
            "The slower the chain forgets, the smaller the ESS.",
            [kit.start_of_trace(tau, "tau"), kit.autocorrelation(tau)],
        ),
        plots.Figure(
            "The mean so far, in a band of two Monte Carlo errors about the exact mean.",
            [kit.running_mean(tau, case.posterior.tau, result.ess)],
        ),
        f"Verdict: {result.verdict}. {result.summary}",
    )
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Now turn on the bug. The sampler walks on $\log \tau$, and without the Jacobian it samples a
    slightly different distribution. The trace and the ESS look as healthy as before. But the band
    narrows like $1/\sqrt N$ and the gap does not: **running longer cures noise, and exposes bias.**

    ## Exercise

    A chain has $\rho_k = 0.9^k$. What is the ESS of 19,000 draws? Could they reveal a bias of 0.01 sd?

    /// details | Answer
    The sum is $0.9 / 0.1 = 9$, so the factor is 19 and the ESS is 1,000. The Monte Carlo error is then
    $1/\sqrt{1000} \approx 0.03$ sd, three times the bias, so no. Making the bias three errors wide
    takes an ESS of 90,000.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

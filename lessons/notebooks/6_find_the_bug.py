import marimo

app = marimo.App(app_title="6. Find the bug")

with app.setup:
    import marimo as mo

    import closedform as cf
    from closedform import plots
    from closedform.lessons import kit


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 6. Find the bug

    **R-hat is 1.00 and the ESS is in the thousands. Is the sampler right?**

    R-hat compares chains with each other. If $W$ is the variance within chains and $B$ the variance of
    their means, it is about $\sqrt{1 + B/W}$. Chains that share a bug share a distribution, so $B$ goes
    to zero all the same. Only the exact answer can tell.

    The plots put each draw through its exact CDF, which makes right draws uniform. Their ECDF error
    should then stay in the band.

    - A **hump** is a shift. Above zero means too many low draws.
    - An **S** is a wrong spread. Down and then up means too narrow.
    - The panel for `mu | tau` uses the CDF of $\mu$ *given* $\tau$. With the joint plot, it shows what
      marginals cannot.

    Each suspect is a real sampler with one line wrong, on the same small data set. Read the plots,
    make a guess, and then reveal it.
    """)
    return


@app.cell
def _():
    case = cf.load_case("small-n")
    suspects = {
        "A": ("broken-swapped-ratio", "Too narrow"),
        "B": ("broken-no-jacobian", "tau is too low"),
        "C": ("broken-separate-runs", "Right marginals, wrong joint"),
        "D": ("broken-lopsided-bracket", "Both are too high"),
    }
    with mo.status.spinner(title="Compiling the model and running the suspects"):
        results = {key: kit.run(case, name, 8000) for key, (name, _) in suspects.items()}
    return results, suspects


@app.cell
def _():
    suspect = mo.ui.radio(["A", "B", "C", "D"], value="A", label="Suspect", inline=True)
    suspect
    return (suspect,)


@app.cell
def _(results, suspect):
    result = results[suspect.value]
    plots.show(
        f"Suspect {suspect.value} has R-hat {result.r_hat:.2f} and ESS {result.ess:,.0f}.",
        *plots.figures_of(result)[:3],
    )
    return (result,)


@app.cell
def _(suspect, suspects):
    name, symptom = suspects[suspect.value]
    guess = mo.ui.radio(
        [
            "Not sure yet",
            "Both are too high",
            "Right marginals, wrong joint",
            "tau is too low",
            "Too narrow",
        ],
        value="Not sure yet",
        label="Your guess",
    )
    reveal = mo.ui.switch(value=False, label="Reveal")
    mo.vstack([guess, reveal])
    return guess, name, reveal, symptom


@app.cell
def _(guess, name, result, reveal, symptom):
    remark = "You found it." if guess.value == symptom else f"The symptom: {symptom}."
    plots.show(f"{remark} {result.summary}", kit.source_of(name)) if reveal.value else None
    return


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    One suspect would pass a test of every marginal, and of the correlation too. Which, and where does
    it give itself away?

    /// details | Answer
    Suspect C. Its $\mu$ and $\tau$ come from separate runs, so each is right alone and they are
    uncorrelated, as they should be. But its $\mu$ is as wide at high $\tau$ as at low. The draws spill
    out of the top of the contours, and leave the bottom corners empty.
    ///
    """)
    return


if __name__ == "__main__":
    app.run()

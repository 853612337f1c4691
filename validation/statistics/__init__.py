"""Arrays in, numbers out.

The first stage, `summary.summarise`, reduces uniforms to sums and extremes. The second stage never
sees a draw: `estimates.estimate` gives each sum its Monte Carlo error, and the functions in
`tests/` turn those into p-values.
"""

"""Whole situations, drawn at random: a case, a sampler, a layout, a storage and a reader.

The draws owe nothing to `closedform.analytic`, so a verdict on them is a test of the product.
`situation` puts the parts together, and `trial` has `cf.check` judge the outcome.
"""

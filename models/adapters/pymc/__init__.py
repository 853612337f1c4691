"""Turns a PyMC model into a `Target`.

A `FlatModel` is compiled once, and serves any data. A `PyMCTarget` is a flat model with one data
set. `whole.model_target` takes a user's whole model, with the data that it holds now.
"""

"""Short reference samplers, and broken twins that each differ from one by a line marked BUG.

In a sampler's file, `sample` is the correct sampler and `step` its transition. They use only what
any user's sampler is handed.
"""

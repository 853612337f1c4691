"""The sections of any_model.py.

Each has `plan()`, which lists its trials, `perform(trial, show)`, which returns a record for each
check in a trial, and `tables(records)`.
"""

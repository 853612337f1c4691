"""The records that every other part of `validation` shares."""

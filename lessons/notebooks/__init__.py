"""The lessons, as marimo notebooks. This file lets import-linter see them."""

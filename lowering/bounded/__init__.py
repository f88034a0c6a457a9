"""Sizes that are run-time values with a static bound, as legalizations and importers make them."""

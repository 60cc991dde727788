"""Checks of a design against the values: omitted subjects, batches and sex."""

"""Merging and ranking of results."""

"""Pathway graphs and their sources."""

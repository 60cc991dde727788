"""Scores of pathways and regulators in each sample, without a design."""

"""Genome-wide regulatory and signalling networks."""

"""Compiled kernels for resampled log determinants."""

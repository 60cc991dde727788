"""Execution of methods, and storage of their results."""

"""The output files of a summary."""

"""Readers of expression matrices, count files and AnnData."""

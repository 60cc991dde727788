"""Bytes to tables and back, archives, downloads and atomic output."""

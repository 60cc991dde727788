"""Triangulation and junction forests of undirected graphs."""

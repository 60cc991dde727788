"""Clients of pathway databases."""

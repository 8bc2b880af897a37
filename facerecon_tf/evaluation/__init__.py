"""Scores, result records and figures."""

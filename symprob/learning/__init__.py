"""Probability tables learned from records, or built from named distributions."""

"""Data types and infrastructure that every other package uses."""

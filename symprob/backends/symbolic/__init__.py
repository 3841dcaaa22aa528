"""Evaluation for variables whose values cannot be listed. docs/inference.md explains how."""

"""Figures, and the HTML report of a training run."""

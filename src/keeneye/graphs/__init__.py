"""Matching and classifying networkx graphs."""

from keeneye.extras import require

require("learn", "Matching graphs", "networkx", "numba")

from keeneye.graphs.classifier import GraphClassifier, Nearest  # noqa: E402

__all__ = ["GraphClassifier", "Nearest"]

"""Statistical and direct classifiers, as scikit-learn estimators."""

from keeneye.estimators import load  # first, for its message about a missing extra

# isort: split
from keeneye.classify.boundary import Boundary, exact_boundary
from keeneye.classify.discrete import DiscreteBayesClassifier
from keeneye.classify.distance import MinimumDistanceClassifier, NearestMeanClassifier
from keeneye.classify.gaussian import GaussianClassifier
from keeneye.classify.loss import MinimumLossClassifier
from keeneye.classify.quantization import VectorQuantizationClassifier

__all__ = [
    "Boundary",
    "DiscreteBayesClassifier",
    "GaussianClassifier",
    "MinimumDistanceClassifier",
    "MinimumLossClassifier",
    "NearestMeanClassifier",
    "VectorQuantizationClassifier",
    "exact_boundary",
    "load",
]

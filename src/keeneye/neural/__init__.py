"""Neural networks as scikit-learn estimators."""

from keeneye.extras import require

require("learn", "keeneye.neural", "numba", "scipy", "sklearn")

from keeneye.neural.art import ART1, FuzzyART  # noqa: E402
from keeneye.neural.classifier import BackpropClassifier  # noqa: E402
from keeneye.neural.descent import DivergenceError  # noqa: E402
from keeneye.neural.feed_forward import Step  # noqa: E402
from keeneye.neural.hopfield import HopfieldMemory, Recall  # noqa: E402
from keeneye.neural.kohonen import KohonenMap  # noqa: E402
from keeneye.neural.regressor import BackpropRegressor  # noqa: E402
from keeneye.neural.sizing import Sizing, sweep_sizes  # noqa: E402

__all__ = [
    "ART1",
    "BackpropClassifier",
    "BackpropRegressor",
    "DivergenceError",
    "FuzzyART",
    "HopfieldMemory",
    "KohonenMap",
    "Recall",
    "Sizing",
    "Step",
    "sweep_sizes",
]

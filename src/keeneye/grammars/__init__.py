"""Grammars of all four Chomsky types: parsing, generating, inferring, and classifying with them."""

from typing import TYPE_CHECKING, Any

from keeneye.extras import require

require("learn", "Working with grammars", "numba")

from keeneye.grammars.automaton import Automaton  # noqa: E402
from keeneye.grammars.correction import Edit  # noqa: E402
from keeneye.grammars.grammar import Correction, Grammar  # noqa: E402
from keeneye.grammars.inference import infer, infer_exact  # noqa: E402
from keeneye.grammars.parses import Node, Parse  # noqa: E402
from keeneye.grammars.productions import GrammarError, Production, UndecidedError  # noqa: E402

if TYPE_CHECKING:
    from keeneye.grammars.classifier import GrammarClassifier

__all__ = [
    "Automaton",
    "Correction",
    "Edit",
    "Grammar",
    "GrammarClassifier",
    "GrammarError",
    "Node",
    "Parse",
    "Production",
    "UndecidedError",
    "infer",
    "infer_exact",
]


def __getattr__(name: str) -> Any:
    if name != "GrammarClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from keeneye.grammars.classifier import GrammarClassifier  # scikit-learn is slow to import

    return GrammarClassifier

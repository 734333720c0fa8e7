"""Syntactic recognition: a grammar for each class, and a word goes to the nearest."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import LabelError
from keeneye.estimators import Saveable, all_or_nothing, check_choice, check_labels, check_number
from keeneye.grammars.automaton import Automaton
from keeneye.grammars.correction import Batch, Corrector, Floats, Substitution
from keeneye.grammars.grammar import Correction, Grammar
from keeneye.grammars.inference import context_automaton, evidence_automaton, exact_automaton
from keeneye.grammars.productions import Symbols, Word, as_symbols, as_words

_WORDS_AT_ONCE = 512
_REACH = 0.25  # a class further than the nearest by this share of its distance has no probability
_FALL = 6.0  # and its weight has fallen by e to this power on the way there


class Reason(NamedTuple):
    label: Any
    correction: Correction

    def __str__(self) -> str:
        found = self.correction
        return f"distance {found.distance:g} in {len(found.edits)} edits: {found.derivation}"


class GrammarClassifier(Saveable, ClassifierMixin, BaseEstimator, saved_as="grammar"):
    """Infers a regular grammar for each class, and decides by error-correcting distance.

    `inference` is "exact" (the class's own words), "context" (merges states reached by the same
    last `context` symbols) or "evidence" (merges with the other classes as counter-examples).
    `cyclic`, `substitution` and `gap` are those of `Grammar.distances`.
    """

    _axes = {"classes_": "classes"}  # noqa: RUF012

    def __init__(
        self,
        inference: str = "exact",
        *,
        context: int = 2,
        cyclic: bool = False,
        substitution: Substitution | None = None,
        gap: float = 1.0,
    ) -> None:
        self.inference = inference
        self.context = context
        self.cyclic = cyclic
        self.substitution = substitution
        self.gap = gap

    @all_or_nothing
    def fit(self, X: Iterable[Word], y: ArrayLike) -> Self:
        """`X` is a list of words: strings, or sequences of symbols."""
        check_choice("inference", self.inference, ("exact", "context", "evidence"))
        check_number("context", self.context, 0, whole=True)
        if not (words := as_words(X)):
            raise LabelError("there are no words to learn from")
        self.classes_, classes = np.unique(check_labels(y, len(words)), return_inverse=True)
        self.alphabet_ = sorted(set().union(*words))
        self._batch([max(words, key=len)])  # refuses bad costs now, not at the first prediction
        codes = {symbol: code for code, symbol in enumerate(self.alphabet_)}
        automata = [
            self._infer([words[row] for row in np.flatnonzero(classes == index)], words)
            for index in range(len(self.classes_))
        ]
        self.transitions_ = [
            np.array([(s, codes[symbol], t) for s, symbol, t in automaton.transitions], np.int32)
            for automaton in automata
        ]
        self.accepting_ = [sorted(automaton.accepting) for automaton in automata]
        self._keep(automata)
        return self

    def predict(self, X: Iterable[Word]) -> NDArray[Any]:
        return self.nearest(X)[0]

    def nearest(self, X: Iterable[Word]) -> tuple[NDArray[Any], Floats]:
        """Each word's class and its distance from it."""
        distances = self.distances(X, reach=0)
        return self.classes_[distances.argmin(axis=1)], distances.min(axis=1)

    def predict_proba(self, X: Iterable[Word]) -> NDArray[np.float64]:
        """Weights that fall with distance beyond the nearest class's. They are not calibrated."""
        distances = self.distances(X, reach=_REACH).astype(float)
        least = distances.min(axis=1, keepdims=True)
        weights = np.exp(-_FALL * (distances - least) / np.maximum(_REACH * least, 1e-12))
        return weights / weights.sum(axis=1, keepdims=True)

    def distances(self, X: Iterable[Word], *, reach: float | None = None) -> Floats:
        """From each word (row) to each class's grammar.

        With `reach`, those over `1 + reach` times the word's least are given as infinity, which
        for cyclic words is many times faster.
        """
        check_is_fitted(self, "classes_")
        if reach is not None:
            check_number("reach", reach, 0)
        words = as_words(X)
        distances = np.empty((len(words), len(self.classes_)), np.float32)
        order = np.argsort([len(word) for word in words])
        for begin in range(0, len(words), _WORDS_AT_ONCE):
            rows = order[begin : begin + _WORDS_AT_ONCE]
            distances[rows] = self._distances(self._batch([words[row] for row in rows]), reach)
        return distances

    def explain(self, word: Word) -> Reason:
        """The class, and the nearest word of its grammar with the edits and the derivation."""
        symbols = as_symbols(word)
        index = int(self.distances([symbols], reach=0).argmin())
        correction = Grammar.from_automaton(self._automata[index]).correct(
            symbols, cyclic=self.cyclic, substitution=self.substitution, gap=self.gap
        )
        return Reason(self.classes_.tolist()[index], correction)

    @cached_property
    def grammars(self) -> dict[Any, Grammar]:
        """Each class's grammar."""
        check_is_fitted(self, "classes_")
        grammars = map(Grammar.from_automaton, self._automata)
        return dict(zip(self.classes_.tolist(), grammars, strict=True))

    def _infer(self, own: list[Symbols], everything: list[Symbols]) -> Automaton:
        if self.inference == "context":
            return context_automaton(own, self.context)
        if self.inference == "evidence":
            known = set(own)
            return evidence_automaton(own, [word for word in everything if word not in known], 1)
        return exact_automaton(own)

    def _batch(self, words: list[Symbols]) -> Batch:
        return Batch(words, self.alphabet_, self.substitution, self.gap, self.cyclic)

    def _distances(self, batch: Batch, reach: float | None) -> Floats:
        if reach is None:
            return np.transpose([corrector.distances(batch)[0] for corrector in self._correctors])
        bounds = [corrector.bounds(batch) for corrector in self._correctors]
        likeliest = np.argmin([np.minimum.reduceat(b, batch.firsts) for b in bounds], axis=0)
        distances = np.full((len(bounds), len(batch.words)), np.inf, np.float32)
        # Measuring the likeliest class first gives a limit that rules out most of the others.
        for first in True, False:
            for index, corrector in enumerate(self._correctors):
                limits = np.where((likeliest == index) == first, distances.min(axis=0), -np.inf)
                found, _ = corrector.refine(batch, bounds[index], np.asarray(limits * (1 + reach)))
                distances[index] = np.minimum(distances[index], found)
        return np.where(distances <= distances.min(axis=0) * (1 + reach), distances, np.inf).T

    def _keep(self, automata: list[Automaton]) -> None:
        self._automata = automata
        self._correctors = [Corrector(automaton) for automaton in automata]
        self.__dict__.pop("grammars", None)

    def _restore(self) -> None:
        self._batch([])
        saved = zip(self.transitions_, self.accepting_, self.classes_, strict=True)
        self._keep(
            [
                Automaton(((s, self.alphabet_[code], t) for s, code, t in table.tolist()), 0, ends)
                for table, ends, _ in saved
            ]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

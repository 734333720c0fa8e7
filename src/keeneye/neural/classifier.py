"""A feed-forward network that tells classes apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from keeneye.errors import LabelError, SettingError
from keeneye.estimators import all_or_nothing, check_choice, check_labels, class_indices
from keeneye.neural.backpropagation import Array
from keeneye.neural.feed_forward import FeedForward

_MOST_TARGETS = 200_000_000  # training takes about 20 bytes for each


@dataclass(eq=False, repr=False, kw_only=True)
class BackpropClassifier(ClassifierMixin, FeedForward, saved_as="backprop-classifier"):
    """A classifier trained by backpropagation. Features may have any unit and offset.

    `coefs_` and `intercepts_` apply to raw samples, with `activations_` after each layer.
    docs/neural.md describes the settings.
    """

    _classifies = True
    loss: str = "cross_entropy"
    output_coding: str = "one_hot"

    @all_or_nothing
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One epoch on these samples. The first call must name all the `classes`."""
        named = None if classes is None else np.unique(check_labels(classes, np.size(classes)))
        if not hasattr(self, "weights_"):
            if named is None:
                raise LabelError("classes must be passed on the first call to partial_fit")
            self._named = named
        elif named is not None and not np.array_equal(named, self.classes_):
            raise LabelError(f"classes={named.tolist()} differs from {self.classes_.tolist()}")
        return self._partial_fit(X, y, sample_weight)

    @all_or_nothing
    def set_weights(
        self, coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike], classes: ArrayLike
    ) -> Self:
        """Become the network with these weights, in place of a fit. `classes` must be sorted."""
        units = self._set_weights(coefs, intercepts)
        self._set_classes(np.unique(classes))
        if units != self.codes_.shape[1] or not np.array_equal(classes, self.classes_):
            raise LabelError(f"classes must be distinct, sorted, and right for {units} outputs")
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        outputs = self.outputs(X)
        if self.activations_[-1] == "softmax":
            return outputs
        if self.codes_.shape[1] < len(self.codes_):  # a class is as likely as all its bits
            on, off = np.log(outputs), np.log(np.maximum(1 - outputs, 1e-18))
            logs = on @ self.codes_.T + off @ ~self.codes_.T
            outputs = np.exp(logs - logs.max(axis=1, keepdims=True))
        return outputs / outputs.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("loss", self.loss, ("cross_entropy", "squared_error"))
        check_choice("output_coding", self.output_coding, ("one_hot", "binary"))
        check_choice("output_activation", self.output_activation, ("auto", "softmax", "sigmoid"))
        if self.output_activation == "softmax" and not self._softmax_fits():
            raise SettingError("output_activation='softmax' needs cross-entropy and one-hot coding")

    def _softmax_fits(self) -> bool:
        return (self.loss, self.output_coding) == ("cross_entropy", "one_hot")

    def _output(self) -> tuple[str, bool]:
        softmax = self._softmax_fits() and self.output_activation != "sigmoid"
        return "softmax" if softmax else "sigmoid", self.loss == "cross_entropy"

    def _set_classes(self, classes: Array) -> None:
        self.classes_, count = classes, len(classes)
        if self.output_coding == "binary":
            places = np.arange(max(1, (count - 1).bit_length()))[::-1]
            self.codes_: Array = (np.arange(count)[:, None] >> places & 1).astype(bool)
        else:
            self.codes_ = np.eye(count, dtype=bool)

    def _targets(self, y: Any, count: int, reset: bool) -> Array:
        labels = check_labels(y, count)
        if reset:
            classes = self.__dict__.pop("_named", np.unique(labels))
            units = len(classes) if self.output_coding == "one_hot" else 1
            if max(count, units) * units > _MOST_TARGETS:
                raise LabelError(
                    f"{count:,} samples of {units:,} classes make over {_MOST_TARGETS:,} targets. "
                    "If y is a quantity, use BackpropRegressor; otherwise partial_fit in parts"
                )
            self._set_classes(classes)
        return self.codes_[class_indices(self.classes_, labels)]

    def _groups(self, targets: Array) -> Array:
        width = targets.shape[1]
        values = 2 ** np.arange(width) if width < len(self.codes_) else np.arange(width)
        return (targets @ values.astype(np.float32)).astype(np.intp)

    def _restore(self) -> None:
        super()._restore()
        if self.codes_.shape != (len(self.classes_), len(self.weights_[-1])):
            raise ValueError("its classes do not fit its outputs")

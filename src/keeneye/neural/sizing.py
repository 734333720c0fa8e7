"""Choosing a network's size: held-out scores by size and seed, and equations against weights."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from keeneye.estimators import check_number
from keeneye.neural.feed_forward import FeedForward


class Sizing(NamedTuple):
    hidden_layer_sizes: int | Sequence[int]
    weights: int
    equations: int  # training samples times output units
    score: float  # held out: the mean over seeds and folds
    score_spread: float  # the deviation between seeds
    training_score: float
    converged: int  # fits that met `tol` or stopped early
    fits: int

    @property
    def underdetermined(self) -> bool:
        """Fewer equations than weights: the network can fit the samples and still guess badly."""
        return self.equations < self.weights

    def __str__(self) -> str:
        return (
            f"hidden {self.hidden_layer_sizes}: {self.score:.3f} ± {self.score_spread:.3f} held "
            f"out, {self.training_score:.3f} in training, {self.converged} of {self.fits} "
            f"converged, {self.equations} equations for {self.weights} weights"
            + " (too few: it may generalise poorly)"
            * self.underdetermined
        )


def sweep_sizes(
    model: FeedForward,
    X: ArrayLike,
    y: ArrayLike,
    sizes: Iterable[int | Sequence[int]],
    seeds: int = 3,
    cv: object = None,
) -> list[Sizing]:
    """Cross-validate `model` at each of the hidden `sizes` (0 for none), from several seeds.

    `cv` is as in scikit-learn; by default three shuffled folds, by class for a classifier.
    """
    # Slow to import, and no network needs it.
    from sklearn.model_selection import KFold, StratifiedKFold, check_cv, cross_validate

    check_number("seeds", seeds, 1, whole=True)
    if cv is None:
        cv = (StratifiedKFold if is_classifier(model) else KFold)(3, shuffle=True, random_state=0)
    folds = list(check_cv(cv, y, classifier=is_classifier(model)).split(X, y))
    options = {"return_train_score": True, "return_estimator": True, "error_score": "raise"}
    table = []
    for size in sizes:
        sized = clone(model).set_params(hidden_layer_sizes=size)
        runs = [
            cross_validate(sized.set_params(random_state=seed), X, y, cv=folds, **options)
            for seed in range(seeds)
        ]
        fits = [fit for run in runs for fit in run["estimator"]]
        scores = [run["test_score"].mean() for run in runs]
        table.append(
            Sizing(
                size,
                fits[0].n_weights_,
                fits[0].n_equations_,
                float(np.mean(scores)),
                float(np.std(scores)),
                float(np.mean([run["train_score"] for run in runs])),
                sum(fit.stopped_by_ != "max_iter" for fit in fits),
                len(fits),
            )
        )
    return table

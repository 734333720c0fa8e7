"""A small codebook for each class: k-means, then learning vector quantisation."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keeneye.classify.distance import PrototypeClassifier
from keeneye.classify.grouping import class_rows
from keeneye.compiling import compiled
from keeneye.estimators import all_or_nothing, check_labelled, check_number, check_seed
from keeneye.estimators.nearest import Floats, read_only

_FOCUS = 8.0  # how quickly a sample's pull fades with its distance from the boundary


class VectorQuantizationClassifier(PrototypeClassifier, saved_as="vector-quantization"):
    """Minimum Euclidean distance to at most `n_prototypes` prototypes a class.

    They start as k-means centres. For `epochs` passes, each sample then attracts the nearest one of
    its class and repels the nearest of any other (generalised LVQ), at a `rate` that falls to zero.
    """

    def __init__(
        self, n_prototypes: int = 8, *, epochs: int = 10, rate: float = 0.1, random_state: Any = 0
    ) -> None:
        self.n_prototypes = n_prototypes
        self.epochs = epochs
        self.rate = rate
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_number("n_prototypes", self.n_prototypes, 1, whole=True)
        check_number("epochs", self.epochs, 0, whole=True)
        check_number("rate", self.rate, 0, 1, above=True)
        samples, classes = check_labelled(self, X, y)
        random = check_seed(self.random_state)
        codebooks = [self._codebook(samples[rows], random) for _, rows in class_rows(classes)]
        prototypes = np.vstack(codebooks)
        owners = np.repeat(np.arange(len(codebooks)), [len(book) for book in codebooks])
        for epoch in range(self.epochs if len(codebooks) > 1 else 0):
            order = random.permutation(len(samples))
            rate = self.rate * (1 - epoch / self.epochs)
            _refine(read_only(samples), classes, order, rate, prototypes, owners)
        return self._adopt(prototypes, owners)

    def _codebook(self, members: Floats, random: np.random.RandomState) -> Floats:
        from sklearn.cluster import KMeans  # slow to import, and needed only to fit

        distinct: dict[bytes, Floats] = {}
        for member in members:
            distinct[(member + 0.0).tobytes()] = member  # adding zero turns -0.0 into 0.0
            if len(distinct) > self.n_prototypes:
                means = KMeans(self.n_prototypes, n_init=1, random_state=random)
                return means.fit(members).cluster_centers_
        return np.array(list(distinct.values()))


@compiled
def _refine(
    samples: Floats,
    classes: NDArray[np.intp],
    order: NDArray[np.intp],
    rate: float,
    prototypes: Floats,
    owners: NDArray[np.intp],
) -> None:
    for row in order:
        own = other = np.intp(0)
        to_own = to_other = np.inf
        for prototype in range(prototypes.shape[0]):
            distance = 0.0
            for column in range(samples.shape[1]):
                gap = samples[row, column] - prototypes[prototype, column]
                distance += gap * gap
            if owners[prototype] == classes[row]:
                if distance < to_own:
                    own, to_own = np.intp(prototype), distance
            elif distance < to_other:
                other, to_other = np.intp(prototype), distance
        if to_own + to_other > 0:
            share = to_own / (to_own + to_other)  # a half on the boundary
            step = 2 * rate / math.cosh(_FOCUS * (share - 0.5)) ** 2
            for column in range(samples.shape[1]):
                value = samples[row, column]
                prototypes[own, column] += step * (1 - share) * (value - prototypes[own, column])
                prototypes[other, column] -= step * share * (value - prototypes[other, column])

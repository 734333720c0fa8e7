"""Cross-validation: how well each method does, how sure it may be, and what is unknown."""

from typing import Any, NamedTuple

import numpy as np

from keeneye.recognition.methods import METHODS, View, nearness
from keeneye.recognition.metric import Metric
from keeneye.recognition.samples import Examples, Floats, Indices, Samples
from keeneye.shapes.features import feature_vector

FOLDS = 5
_NEVER_HELD_OUT = -1
_MOST_TESTED_A_FOLD = 1000
_FEWEST_COPIES, _ENOUGH_EXAMPLES, _DISTORTION = 3, 6, 0.06
_TRIAL, _SMALL_SET = 64, 200


class Score(NamedTuple):
    """A method on held-out examples. "unknown" counts as a mistake, and as the costliest one."""

    method: str
    tested: int
    accuracy: float
    cost: float
    """The mean cost; without a table of costs, the share of mistakes."""
    unknown: float
    """The share that was called unknown."""


class Trial(NamedTuple):
    rows: Indices
    decisions: Indices
    """A class for each row, or -1 for unknown."""
    sharpness: float


class _Fold(NamedTuple):
    training: View
    held_out: View
    distances: Floats
    """From each held-out row to each class."""


def decide(scores: Floats, sharpness: float, costs: Floats | None) -> tuple[Indices, Floats]:
    """The class of least expected cost for each row, and the posteriors."""
    weights = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    posteriors = weights / weights.sum(axis=1, keepdims=True)
    decisions = scores.argmax(axis=1) if costs is None else (posteriors @ costs.T).argmin(axis=1)
    return decisions, posteriors


class Study:
    """The examples in folds. Shapes are joined by distorted copies, so that even one will do.

    A copy is never learnt from while its original is held out.
    """

    def __init__(self, examples: Examples, classes: Indices, costs: Floats | None) -> None:
        self._random, self._costs = np.random.default_rng(0), costs
        self.sizes, self._originals = np.bincount(classes), len(classes)
        self.samples, self.sources = self._with_copies(examples.samples, classes)
        self.classes = classes[self.sources]
        self._folds = self._split()
        self._rows = np.concatenate([[], *(f.held_out.rows for f in self._folds)]).astype(np.intp)
        self._is_real = self._rows < self._originals
        # Copies are too easy to be scored beside real examples.
        self._is_scored = self._is_real | ~self._is_real.any()
        self.everything = self._view(np.arange(len(self.classes)))
        self.neighbours = self.fit("distance", self.everything)
        self.limits = self._limits()

    def fit(self, name: str, view: View) -> Any:
        if METHODS[name].is_structural:
            view = view.part(np.flatnonzero(view.rows < self._originals))
        return METHODS[name].fit(view, self.classes[view.rows])

    @property
    def scored_rows(self) -> Indices:
        return self._rows[self._is_scored]

    def trial(self, name: str, leader: Trial | None) -> Trial:
        """On a large set, a slow method goes on only while it is ahead of the `leader`."""
        method, rows = METHODS[name], self.scored_rows
        may_stop = method.is_structural and len(rows) > _SMALL_SET
        scores: list[Floats] = []
        known: list[bool] = []
        for fold in self._folds:
            places = np.flatnonzero(np.isin(fold.held_out.rows, rows))
            if name == "distance" or not len(places):
                scores.append(nearness(fold.distances[places]))
                known += self._is_known(fold, places)
                continue
            model, step = self.fit(name, fold.training), _TRIAL if may_stop else len(places)
            for part in np.split(places, range(step, len(places), step)):
                scores.append(method.scores(model, fold.held_out.part(part)))
                known += self._is_known(fold, part)
                if leader and may_stop and len(known) >= _TRIAL:
                    trial = self._conclude(scores, known)
                    if self._cost(trial).sum() >= self._cost(leader)[: len(known)].sum():
                        return trial
        return self._conclude(scores, known)

    def score(self, name: str, trial: Trial) -> Score:
        right = trial.decisions == self.classes[trial.rows]
        shares = (float(x.mean()) for x in (right, self._cost(trial), trial.decisions == -1))
        return Score(name, len(right), *shares)

    def _cost(self, trial: Trial) -> Floats:
        truths = self.classes[trial.rows]
        if self._costs is None:
            return (trial.decisions != truths).astype(float)
        worst = self._costs.max(axis=0)[truths]
        return np.where(trial.decisions < 0, worst, self._costs[trial.decisions.clip(0), truths])

    def _is_known(self, fold: _Fold, places: Indices) -> list[bool]:
        return list(np.any(fold.distances[places] <= self.limits, axis=1))

    def _conclude(self, parts: list[Floats], known: list[bool]) -> Trial:
        rows = self.scored_rows[: len(known)]
        if not known:
            return Trial(rows, rows, 1.0)
        scores = np.concatenate(parts).astype(float)
        sharpness = _calibrate(scores, self.classes[rows])
        return Trial(
            rows, np.where(known, decide(scores, sharpness, self._costs)[0], -1), sharpness
        )

    def _with_copies(self, samples: Samples, classes: Indices) -> tuple[Samples, Indices]:
        """More samples, and the original of each."""
        if not samples.forms:
            return samples, np.arange(len(classes))
        counts = np.maximum(_FEWEST_COPIES, _ENOUGH_EXAMPLES - self.sizes)
        copied = np.concatenate(
            [np.resize(np.flatnonzero(classes == index), n) for index, n in enumerate(counts)]
        )
        forms = [samples.forms[row].distorted(self._random, _DISTORTION) for row in copied]
        vectors = np.vstack([samples.vectors, *map(feature_vector, forms)])
        return Samples(vectors, {}, [*samples.forms, *forms]), np.r_[: len(classes), copied]

    def _view(self, rows: Indices) -> View:
        vectors = self.samples.vectors[rows]
        metric = Metric.learn(vectors, self.classes[rows], standardise=not self.samples.forms)
        return View(self.samples, rows, metric.place(vectors), metric)

    def _split(self) -> list[_Fold]:
        classes, count = self.classes[: self._originals], len(self.classes)
        numbers = np.empty(count, int)
        dealt = np.lexsort((self._random.random(len(classes)), classes))
        numbers[dealt] = np.arange(len(classes)) % FOLDS
        numbers[np.flatnonzero(self.sizes[classes] == 1)] = _NEVER_HELD_OUT
        copies = np.arange(len(classes), count)
        numbers[copies] = (numbers[self.sources[copies]] + 1 + copies % (FOLDS - 1)) % FOLDS
        folds = []
        for number in np.unique(numbers[numbers != _NEVER_HELD_OUT]):
            is_out = numbers == number
            training = self._view(np.flatnonzero(~is_out & ~is_out[self.sources]))
            rows = self._random.permutation(np.flatnonzero(is_out))[:_MOST_TESTED_A_FOLD]
            held_out = View.of(self.samples, rows, training.metric)
            neighbours = METHODS["distance"].fit(training, self.classes[training.rows])
            folds.append(_Fold(training, held_out, neighbours.class_distances(held_out.points)))
        return folds

    def _limits(self) -> Floats:
        """Beyond nearly all held-out members, by a margin that is wider the fewer they were."""
        from keeneye.neural.scaling import tamed

        points, count = self.everything.points, len(self.sizes)
        if not self._folds:  # One row a class tells only how far apart classes are.
            apart = np.sort(self.neighbours.class_distances(points), axis=1)[:, 1]
            return np.full(count, np.median(apart))
        classes = self.classes[self._rows]
        distances = np.concatenate([fold.distances for fold in self._folds])
        own = distances[np.arange(len(classes)), classes]
        if self.samples.forms:
            floor = np.median(own[~self._is_real]) * (3 + 3.5 * np.mean(self.sizes == 1))
            doubt = 0.5
        else:
            floor, doubt = max(np.median(own), 3.0), 1.5
        limits = np.full(count, floor)
        # To reject a member that lies nearer to another class loses nothing.
        counted = self._is_real & (distances.argmin(axis=1) == classes)
        if counted.any():
            own, classes = tamed(own[counted, None])[:, 0], classes[counted]
            margin = 1 + doubt / np.sqrt(len(own))
            limits = np.maximum(limits, margin * np.quantile(own, 0.99))
            for index in np.unique(classes):
                limits[index] = max(limits[index], margin * np.quantile(own[classes == index], 0.9))
        return limits


def _calibrate(scores: Floats, truths: Indices) -> float:
    """The factor on the scores under which the held-out confidences have least squared error."""
    from scipy.optimize import minimize_scalar

    right = scores.argmax(axis=1) == truths
    # A few examples, all decided rightly, are no ground for certainty.
    targets = np.where(right, 1 - 1 / (len(right) + 2), 0)

    def error(logarithm: float) -> float:
        confidences = decide(scores, np.exp(logarithm), None)[1].max(axis=1)
        # Nor is bad luck in a few a ground for flattening the scores, which costs would amplify.
        flattening = max(0, 1 - np.exp(logarithm)) ** 2
        return float(np.sum((confidences - targets) ** 2) + 0.6 * flattening)

    found = minimize_scalar(error, bounds=(-6, 5), method="bounded", options={"xatol": 0.02})
    return float(np.exp(found.x))

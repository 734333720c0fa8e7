"""Training a classic face detector: fit, gather the false alarms, and fit again."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from keeneye.detection.boxes import Floats, areas
from keeneye.detection.classic.calibration import calibrated
from keeneye.detection.classic.finder import MOST_UNITS, WINDOWS, ClassicFinder, ClassicModel
from keeneye.detection.classic.samples import Scene, face_views, other_views
from keeneye.detection.classic.scan import MIN_SIZE, Network, equalised_views, standardised
from keeneye.detection.finder import Pixels
from keeneye.errors import LabelError, SettingError
from keeneye.estimators import check_choice, check_number
from keeneye.labels.reading import Labels, PathLike, read_training
from keeneye.neural import BackpropClassifier

NEGATIVES = ("noise", "black", "scenes", "bootstrapped")
_SCREEN_UNITS = 32
_DECAY = 1e-4
_PASSED = 0.02  # the share of all windows that the screen lets through
_ROUNDS = 4
_VIEWS_A_SCENE = 60  # of each kind, on average, that a round of bootstrapping takes
_HELD_OUT = 8  # one picture in so many
_FEWEST_FACES = 10


@dataclass(frozen=True, kw_only=True)
class Plan:
    """docs/face-classic.md describes each setting."""

    hidden: int = 20
    bias: bool = True
    negatives: str = "bootstrapped"
    window: int = 20
    samples: int = 20_000
    epochs: int = 20
    seed: int = 0

    def __post_init__(self) -> None:
        check_number("hidden", self.hidden, 0, MOST_UNITS, whole=True)
        check_choice("negatives", self.negatives, NEGATIVES)
        check_number("window", self.window, 1, whole=True)
        if self.window not in WINDOWS:
            raise SettingError(f"window must be one of {WINDOWS}, not {self.window}")
        check_number("samples", self.samples, 100, 10**8 // self.window**2, whole=True)
        check_number("epochs", self.epochs, 1, whole=True)
        check_number("seed", self.seed, 0, 2**32 - 1, whole=True)


class Groundwork(NamedTuple):
    """The finished screen, and the views from which a judge can learn."""

    screen: Network
    faces: Pixels
    others: Pixels
    usual: Pixels
    """Those of `others` that were taken at random."""
    portraits: int


def train_classic(
    labels: Labels | Iterable[Labels],
    plan: Plan | None = None,
    *,
    backgrounds: PathLike | Iterable[PathLike] = (),
) -> ClassicFinder:
    """Train on labels of faces, in any format, and on folders of pictures without faces."""
    dataset, _ = read_training(labels, backgrounds=backgrounds)
    if len(dataset.class_names) > 1:
        names = ", ".join(dataset.class_names)
        raise LabelError(f"{dataset.origin}: has the classes {names}, but one, of faces, is needed")
    shares = [areas(each.xyxy) / (each.width * each.height) for each in dataset.pictures]
    if np.concatenate(shares).min() > 0.5:
        raise LabelError(
            f"{dataset.origin}: every face fills its picture, but the networks also learn from "
            "what lies around a face; give whole pictures with boxes"
        )
    scenes, held_out = split([Scene.read(picture) for picture in dataset.pictures])
    portraits = [face for scene in scenes for face in scene.portraits()]
    if len(portraits) < _FEWEST_FACES or not held_out:
        raise LabelError(
            f"{dataset.origin}: training needs {_HELD_OUT} pictures and {_FEWEST_FACES} upright "
            f"faces of {MIN_SIZE} pixels or more, not {len(dataset.pictures)} and {len(portraits)}"
        )
    plan = plan or Plan()
    return ClassicFinder(calibrated(with_judge(bootstrap(scenes, portraits, plan), plan), held_out))


def split(scenes: Sequence[Scene]) -> tuple[list[Scene], list[Scene]]:
    """The scenes to train on, and those held out for calibration."""
    kept = [scene for number, scene in enumerate(scenes, 1) if number % _HELD_OUT]
    return kept, list(scenes[_HELD_OUT - 1 :: _HELD_OUT])


def bootstrap(scenes: Sequence[Scene], portraits: Sequence[Image.Image], plan: Plan) -> Groundwork:
    """Gather windows, adding round by round those that fool the networks so far."""
    random = np.random.default_rng(plan.seed)

    def gather(count: int, *networks: Network) -> Pixels:
        chosen = random.permutation(len(scenes))[: count // _VIEWS_A_SCENE + 1]
        return other_views([scenes[row] for row in chosen], count, plan.window, random, *networks)

    shuffled = [portraits[row] for row in random.permutation(len(portraits))]
    faces = face_views(shuffled, plan.samples, plan.window, random)
    others = usual = gather(plan.samples // 2)
    if not len(usual):
        raise LabelError("the pictures show nothing but faces: add some backgrounds")
    for _ in range(_ROUNDS):
        # These networks only have to find false alarms, so a short training serves.
        epochs = plan.epochs // 4 + 1
        screen = _screen(faces, others, usual, epochs, plan.seed).padded()
        judge = _judge(faces, others, epochs, plan).both_ways()
        passed = gather(plan.samples // 8, screen)
        fooling = gather(plan.samples // 3, screen, judge)
        others = np.concatenate([others, passed, fooling])
    screen = _screen(faces, others, usual, plan.epochs, plan.seed)
    return Groundwork(screen, faces, others, usual, len(portraits))


def with_judge(groundwork: Groundwork, plan: Plan) -> ClassicModel:
    """A model that is yet to be calibrated."""
    screen, faces, others, usual, portraits = groundwork
    if plan.negatives == "noise":
        others = np.random.default_rng(plan.seed).integers(256, size=usual.shape, dtype=np.uint8)
    elif plan.negatives != "bootstrapped":
        others = usual if plan.negatives == "scenes" else np.zeros_like(usual)
    return ClassicModel(
        screen,
        _judge(faces, others, plan.epochs, plan),
        equalised_views(faces).mean(axis=0).reshape(plan.window, plan.window),
        np.array([1, 0, 0], np.float32),
        {**asdict(plan), "faces": portraits, "other_windows": len(others)},
    )


def _screen(faces: Pixels, others: Pixels, usual: Pixels, epochs: int, seed: int) -> Network:
    samples = standardised(np.concatenate([faces, others]))
    screen = _fit(samples, len(faces), _SCREEN_UNITS, max_iter=epochs, random_state=seed)
    screen.hidden[:, :-1] -= screen.hidden[:, :-1].mean(axis=1, keepdims=True)
    screen.output[-1] -= np.quantile(screen.logits(standardised(usual)), 1 - _PASSED)
    return screen


def _judge(faces: Pixels, others: Pixels, epochs: int, plan: Plan) -> Network:
    samples = equalised_views(np.concatenate([faces, others]))
    settings = {"bias": plan.bias, "max_iter": epochs, "random_state": plan.seed}
    return _fit(samples, len(faces), plan.hidden, **settings)


def _fit(samples: Floats, faces: int, units: int, **settings: Any) -> Network:
    """The samples start with the faces."""
    fitted = BackpropClassifier(
        (units,) if units else (), scale=False, alpha=_DECAY, noise=0, **settings
    )
    fitted.fit(samples, np.arange(len(samples)) < faces)
    layers = list(map(np.vstack, zip(fitted.coefs_, fitted.intercepts_, strict=True)))
    output = layers[-1][:, 1] - layers[-1][:, 0]
    # Without hidden units the logit is linear, which is the difference of two rectified units.
    arrays = (layers[0].T, output) if units else ([output, -output], [1, -1, 0])
    return Network(*(np.ascontiguousarray(each, np.float32) for each in arrays))

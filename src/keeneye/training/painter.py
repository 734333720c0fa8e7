"""Random views of stored pictures: warped, pasted on a backdrop, partly covered and developed."""

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.detection.finder import Pixels
from keeneye.training import kernels
from keeneye.training.plan import Augmentation
from keeneye.training.store import Indices, PictureStore

Reals = NDArray[np.float64]
Flags = NDArray[np.bool_] | bool

BACKGROUND_EMPHASIS = 3.0
"""How much more a picture without objects counts: its negatives are sure ones, and other scenes."""
_NOISE_PLACES = 1 << 16


class Views(NamedTuple):
    """Canvas point `anchor + d` shows point `centre + matrix @ d` of the picture."""

    picture: Indices
    centre: Reals
    matrix: Reals
    anchor: Reals

    def take(self, rows: Indices | NDArray[np.bool_]) -> "Views":
        return Views(*(field[rows] for field in self))  # type: ignore[arg-type]

    def locate(self, points: NDArray[np.floating]) -> Reals:
        """Where points of the pictures, shape (views, k, 2), land on the canvas."""
        offsets = (points - self.centre[:, None]) @ self._inverse().swapaxes(1, 2)
        return offsets + self.anchor[:, None]

    def measure(self, sides: NDArray[np.floating]) -> Reals:
        """The canvas width and height of one box a view, taking the object for an ellipse."""
        return np.linalg.norm(self._inverse() * sides[:, None], axis=2)

    def determinant(self) -> Reals:
        """Pixels of the picture in one of the canvas; negative for a mirrored view."""
        (a, b), (c, d) = self.matrix.transpose(1, 2, 0)
        return a * d - b * c

    def _inverse(self) -> Reals:
        adjugate = self.matrix[:, ::-1, ::-1].swapaxes(1, 2) * [[1, -1], [-1, 1]]
        return adjugate / self.determinant()[:, None, None]


def clarity(sizes: NDArray[np.floating]) -> Reals:
    """How often to show a box of this size. Objects and false alarms must be weighed alike, or
    sharpness itself becomes the sign of an object."""
    return np.minimum(sizes.astype(float) / 32, 1) ** 1.5


class Choice:
    """Repeated weighted draws from one list."""

    def __init__(self, weights: NDArray[np.floating]) -> None:
        self._cumulative = np.cumsum(weights, dtype=np.float64)

    def __bool__(self) -> bool:
        return bool(len(self._cumulative) and self._cumulative[-1] > 0)

    def draw(self, rng: np.random.Generator, count: int) -> Indices:
        if not count:
            return np.empty(0, np.intp)
        return np.searchsorted(self._cumulative, rng.random(count) * self._cumulative[-1], "right")


class Painter:
    """Draws from the pictures that the store holds when it is made."""

    def __init__(
        self, store: PictureStore, augmentation: Augmentation, rng: np.random.Generator
    ) -> None:
        self.store, self.augmentation, self.rng = store, augmentation, rng
        objects = store.objects
        usable = ~objects.ignored & store.resident[objects.picture]
        # Crowds, specks and common classes would otherwise be nearly all that is seen.
        class_counts = np.bincount(objects.class_id)[objects.class_id]
        weights = usable * clarity(objects.sizes)
        weights /= objects.counts[objects.picture] ** 0.25 * class_counts**0.5
        # A picture that is all object says nothing of what lies around one.
        filled = objects.sides.prod(axis=1) / store.frames[objects.picture].prod(axis=1)
        self.objects = Choice(weights * np.where(filled > 0.6, 0.35, 1))
        self.pictures = Choice(
            store.resident * np.where(store.is_background, BACKGROUND_EMPHASIS, 1)
        )
        self._backdrops = Choice((store.resident & store.is_background).astype(float))
        self._noise = rng.standard_normal(_NOISE_PLACES + 3 * 256 * 256, np.float32)

    def chance(self, probability: float, count: int) -> NDArray[np.bool_]:
        return self.rng.random(count) < probability

    def mishap(self, probability: float, count: int) -> NDArray[np.bool_]:
        """Which views suffer a rare kind of damage."""
        return self.chance(probability * self.augmentation.harshness, count)

    def log_uniform(self, low: Reals | float, high: Reals | float, count: int) -> Reals:
        return low * np.divide(high, low) ** self.rng.random(count)

    def random_spots(self, pictures: Indices) -> Reals:
        return self.store.frames[pictures] * self.rng.random((len(pictures), 2))

    def turns(self, count: int) -> Reals:
        """Random rotations and mirrorings with a slight stretch, as 2x2 matrices."""
        reach = np.where(self.chance(0.3, count), 1, 0.2) * np.radians(self.augmentation.tilt)
        angle = self.rng.uniform(-1, 1, count) * reach
        cos, sin = np.cos(angle), np.sin(angle)
        matrix = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        stretch = np.exp(self.rng.normal(0, 0.05, count))
        flip = np.where(self.chance(0.5, count), -1, 1)
        return matrix * np.array([flip * stretch, 1 / stretch]).T[:, None]

    def paint(
        self, canvases: Pixels, targets: Indices, areas: Reals, views: Views, sizes: Reals
    ) -> None:
        """Fill a rectangle of a canvas with each view, whose subject has this size on the canvas.

        Beyond a picture lies black or a backdrop.
        """
        large = sizes > 24  # enough to be recognised through a blur
        count = len(targets)
        reach = areas[:, [0, 1, 2, 1, 0, 3, 2, 3]].reshape(count, 4, 2) - views.anchor[:, None]
        seen = reach @ views.matrix.swapaxes(1, 2) + views.centre[:, None]
        exposed = ((seen < 0) | (seen > self.store.frames[views.picture, None])).any(axis=(1, 2))
        pasted = exposed & self.chance(0.65 * bool(self._backdrops), count)
        self.cover(canvases, targets[pasted], areas[pasted])
        fade = np.where(pasted, self.rng.uniform(1, 5, count), 1e-3)
        self._draw(canvases, targets, areas, views, fade, large)

    def cover(self, canvases: Pixels, targets: Indices, areas: Reals, oval: Flags = False) -> None:
        """Hide areas behind bits of background, or of much enlarged pictures if none."""
        count = len(targets)
        pictures = (self._backdrops or self.pictures).draw(self.rng, count)
        steps = self.log_uniform(0.3, 2, count) * (1 if self._backdrops else 0.1)
        matrix = self.turns(count) * (steps * self.store.reduction[pictures])[:, None, None]
        views = Views(pictures, self.random_spots(pictures), matrix, areas[:, :2])
        self._draw(
            canvases, targets, areas, views, np.ones(count), False, oval, mirror_outside=True
        )

    def occlude(self, canvases: Pixels, targets: Indices, centres: Reals, sides: Reals) -> None:
        """Cover a part of each box, from one side or corner."""
        count = len(targets)
        angle = self.rng.uniform(0, 2 * np.pi, count)
        away = np.array([np.cos(angle), np.sin(angle)]).T * self.rng.uniform(0.4, 0.7, (count, 1))
        half = self.rng.uniform(0.15, 0.45, (count, 2))
        areas = np.hstack([centres + (away - half) * sides, centres + (away + half) * sides])
        self.cover(canvases, targets, areas, oval=self.chance(0.6, count))

    def crowd(
        self, canvases: Pixels, targets: Indices, centres: Reals, sides: Reals
    ) -> tuple[Views, Reals]:
        """Put another object in front of each box, hiding up to half of it.

        Gives the views of the newcomers, and the rectangles around the ovals that show them.
        """
        rng, count, objects = self.rng, len(targets), self.store.objects
        rows = self.objects.draw(rng, count)
        steps = objects.sizes[rows] / np.sqrt(sides.prod(axis=1)) / rng.uniform(0.9, 1.7, count)
        half = objects.sides[rows] / steps[:, None] * rng.uniform(0.52, 0.7, (count, 1)) * [1, 1.1]
        angle = np.pi / 2 + rng.uniform(0.1, 1.8, count) * rng.choice([-1, 1], count)
        reach = half + sides * rng.uniform(0, 0.4, (count, 1))
        anchors = centres + reach * np.array([np.cos(angle), np.sin(angle)]).T
        matrix = self.turns(count) * steps[:, None, None]
        views = Views(objects.picture[rows], objects.centres[rows].astype(float), matrix, anchors)
        areas = np.hstack([anchors - half, anchors + half])
        self._draw(canvases, targets, areas, views, np.full(count, 2.0), False, oval=True)
        return views, areas

    def develop(self, canvases: Pixels, extents: NDArray[np.int64], size: int) -> Pixels:
        """Give each canvas the look of some other camera, and bring it to `size` a side."""
        rng, count, colour = self.rng, len(canvases), self.augmentation.colour
        for index in np.flatnonzero(self.mishap(0.06, count)):
            used = canvases[index, : extents[index], : extents[index]]
            Image.fromarray(used).save(
                file := io.BytesIO(), "JPEG", quality=int(rng.integers(15, 70))
            )
            used[:] = np.asarray(Image.open(file))
        # Resampling has softened the picture already, so it is sharpened more often than not.
        blur = np.where(self.mishap(0.1, count), 0.28, -0.1) + rng.uniform(-0.12, 0.1, count)
        grey = self.mishap(0.12 * (colour == 1), count)
        gain = rng.normal(0, 0.08 + 0.1 * colour, (count, 1))
        gain -= (self.chance(0.08 * colour, count) * rng.uniform(0.3, 1.1, count))[:, None]
        looks = np.column_stack(
            [
                blur[:, None] + rng.normal(0, 0.04, (count, 2)),
                rng.exponential(3, count) * self.chance(0.3, count),
                rng.integers(0, _NOISE_PLACES, count),
                np.exp(rng.normal(0, 0.3 * colour, count)) * ~grey,
                np.exp(rng.normal(0, 0.08 + 0.12 * colour, count)),
                np.exp(rng.normal(0, 0.12, count) - rng.exponential(0.04 * colour, count)),
                np.exp(gain + rng.normal(0, 0.05 * colour, (count, 3)) * ~grey[:, None]),
                self.chance(self.augmentation.tanning, count) * rng.uniform(0.2, 0.65, count),
            ]
        )
        out = np.empty((count, size, size, 3), np.uint8)
        kernels.develop(canvases, extents, looks.astype(np.float32), self._noise, out)
        return out

    def _draw(
        self,
        canvases: Pixels,
        targets: Indices,
        areas: Reals,
        views: Views,
        fade: Reals,
        blurrable: Flags,
        oval: Flags = False,
        mirror_outside: bool = False,
    ) -> None:
        steps = np.sqrt(np.abs(views.determinant()))
        # Reading a coarser level than needed is a strong blur that costs nothing.
        soft = self.mishap(0.09, len(steps)) & blurrable
        blur = np.where(soft, self.rng.uniform(2, 6, len(steps)), 1)
        # A finer one is jagged, as the runtime's sparse samples are.
        blur = np.where(self.chance(0.15, len(steps)), 0.4, blur)
        levels, scale = self.store.level_for(views.picture, steps * blur)
        origin = views.centre[:, :, None] - views.matrix @ views.anchor[:, :, None]
        warps = np.concatenate([views.matrix, origin], axis=2).reshape(-1, 6)
        warps = np.column_stack([warps, fade * steps]) * scale[:, None]
        warps = np.column_stack([warps, np.broadcast_to(oval, len(warps))])
        places = np.column_stack([targets, areas.round().astype(np.int64), levels])
        kernels.paint(
            canvases,
            self.store.buffer,
            np.ascontiguousarray(places),
            np.ascontiguousarray(warps, np.float32),
            mirror_outside,
        )

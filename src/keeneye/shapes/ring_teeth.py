"""Counting teeth where no outline can be had: from the colours along rings through them."""

from collections import Counter

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from keeneye.shapes.background import Floats
from keeneye.shapes.ellipse import Ellipse, Numbers, fit_ellipse
from keeneye.shapes.gear import CUT_OFF, SMOOTH, Gear, Tooth, any_opposite, overhang, two_sided
from keeneye.shapes.rhythm import Rhythm, find_rhythm, turn

_STEPS = 1024
_SECTORS = 32
_LARGEST_RADIUS = 240
_COUNTS = 10 * 1.13 ** np.arange(25)


def count_on_rings(image: Image.Image, guess: Ellipse) -> Gear | None:
    """The gear whose teeth lie near `guess`, if several rings agree on their number."""
    view = _View(image, guess)
    radii = np.linspace(0.72, 1.24, 27)
    strip = view.unroll(guess, radii)
    counts = _COUNTS[2 * np.pi * guess.minor / 4.5 > _COUNTS]
    if not len(counts):
        return None
    energies = np.stack([_energy(strip, count) for count in counts])
    # An edge has energy at every frequency; teeth keep theirs to one.
    clarity = energies * (energies / (energies.sum(axis=0) + 1)) ** 2
    scores = np.log(clarity.max(axis=1) + 0.3).mean(axis=1)
    peaks = np.flatnonzero((scores == ndimage.maximum_filter1d(scores, 3)) & (scores > 0))
    for peak in peaks[np.argsort(-scores[peaks])][:2]:
        ring = _follow(guess, radii, clarity[max(0, peak - 1) : peak + 2].sum(axis=0))
        for _ in range(3):
            if ring is None or not ring.resembles(guess, 0.35):
                break
            near = 1 + _spacing(counts[peak]) * np.arange(-8, 9)
            strip = view.unroll(ring, near)
            if gear := _verify(view, strip, ring, near, counts[peak]):
                return gear if gear.count else None
            ring = _follow(ring, near, _energy(strip, counts[peak], 0.16))
    return None


class _View:
    """The neighbourhood of an ellipse, reduced until its rings can be sampled without aliasing."""

    def __init__(self, image: Image.Image, around: Ellipse) -> None:
        reach = 1.6 * around.major * (1 + 1j)
        corners = np.array([around.centre - reach, around.centre + reach]).view(float)
        left, top, right, bottom = corners.clip(0, image.size * 2).astype(int).tolist()
        self.size = image.size
        self._origin = complex(left, top)
        self._factor = int(np.ceil(around.major / _LARGEST_RADIUS))
        pixels = np.atleast_3d(np.asarray(image.reduce(self._factor, (left, top, right, bottom))))
        self._planes = pixels.transpose(2, 0, 1).astype(np.float32, order="C")

    def unroll(self, ring: Ellipse, radii: Numbers) -> Floats:
        """Channels x radii x angles."""
        circle = ring.to_picture(np.exp(1j * turn(_STEPS))) - ring.centre
        points = (ring.centre - self._origin + radii[:, None] * circle) / self._factor
        channels, height, width = self._planes.shape
        x = (points.real.astype(np.float32) - 0.5).clip(0, width - 1.01)
        y = (points.imag.astype(np.float32) - 0.5).clip(0, height - 1.01)
        first = y.astype(int) * width + x.astype(int)
        flat = self._planes.reshape(channels, -1)
        a, b, c, d = (flat.take(first + shift, axis=1) for shift in (0, 1, width, width + 1))
        x, y = x - np.floor(x), y - np.floor(y)
        upper = a + (b - a) * x
        return upper + (c + (d - c) * x - upper) * y


def _spacing(count: float) -> float:
    """Between rings: about a fifth of a tooth's height."""
    return min(0.03, 0.8 / count)


def _energy(strip: Floats, count: float, width: float = 0.1) -> Floats:
    """Radii x sectors: the squared amplitude at about `count` periods a turn."""
    bins = np.arange(int(count * (1 - 2.5 * width)), int(count * (1 + 2.5 * width)) + 2)
    window = np.exp(-0.5 * ((bins / count - 1) / width) ** 2).astype(np.float32)
    length = _SECTORS * -(-len(bins) // _SECTORS)
    band = fft.rfft(strip, norm="forward")[..., bins] * window
    power = (np.abs(2 * fft.ifft(band, length, norm="forward")) ** 2).mean(axis=0)
    sectors = ndimage.uniform_filter1d(power, 2 * (length // _SECTORS) + 1, mode="wrap")
    return np.abs(sectors[:, :: length // _SECTORS])


def _follow(ring: Ellipse, radii: Numbers, energy: Floats) -> Ellipse | None:
    """The ellipse along which the energy runs."""
    weights = np.maximum(0, energy / (energy.max(axis=0) + 1e-9) - 0.4) + 1e-9
    middles = radii @ weights / weights.sum(axis=0)
    return fit_ellipse(ring.to_picture(middles * np.exp(1j * turn(_SECTORS))), 0.01)


def _verify(view: _View, strip: Floats, ring: Ellipse, radii: Numbers, about: float) -> Gear | None:
    """None if this ring settles nothing; a gear without a count if it is no gear."""
    found: dict[int, Rhythm] = {}
    for row in (8, 6, 10, 7, 9, 5, 11, 4, 12):
        if row == 5 and not found:
            return None
        rhythm = find_rhythm(strip[:, row], about, either_sign=True)
        if rhythm and _repeats(strip[:, row - 1 : row + 2], rhythm):
            found[row] = rhythm
    votes = Counter(rhythm.count for rhythm in found.values())
    if len(votes) != 1 or len(found) < 3:
        return None
    rhythm = max(found.values(), key=lambda rhythm: rhythm.coherence)
    amplitude = np.sqrt(np.median(_energy(strip, rhythm.count, 0.16), axis=1))
    bands, _ = ndimage.label(amplitude > 0.45 * amplitude[list(found)].max())
    rows = np.flatnonzero(np.isin(bands, bands[list(found)]) & (bands > 0))
    last = rows[-1]
    if radii[last] - radii[rows[0]] < 2.2 * (1 - np.cos(np.pi / rhythm.count)):
        return Gear(reason=SMOOTH)  # The corners of a polygon reach no deeper.
    tips = ring.scaled(float(radii[last] + _spacing(about) / 2))
    # Holes, balls, figures and knurls repeat too, but a rim runs round them.
    beyond = view.unroll(tips, np.linspace(0.97, 1.21, 17))
    steps = np.sqrt(((beyond[:, 2:] - beyond[:, :-2]) ** 2).mean(axis=0))
    rim = np.quantile(ndimage.maximum_filter1d(steps, 3, axis=0), 0.2, axis=1).max()
    if rim > 0.8 * amplitude.max():
        return Gear(reason=SMOOTH)
    # The sign of the rhythm is open. A tooth, unlike a gap, differs from what lies beyond it.
    beats = np.exp(1j * rhythm.angle_at(np.arange(2 * rhythm.count) / 2))
    columns = np.round(np.angle(beats) * _STEPS / (2 * np.pi)).astype(int)
    unlike = np.abs(strip[:, max(found), columns] - beyond[:, 6, columns]).sum(axis=0)
    places = tips.to_picture(beats[int(unlike[1::2].sum() > unlike[::2].sum()) :: 2])
    if overhang(places, view.size).max() > 3 * _spacing(about) * ring.radius:
        return Gear(reason=CUT_OFF)
    teeth = (Tooth(place.real, place.imag, "unclear") for place in places.tolist())
    return Gear(tuple(teeth), tips=tips)


def _repeats(strip: Floats, rhythm: Rhythm) -> bool:
    """Whether each period is like the next: well on the whole, and somewhere in every eighth."""
    angles = rhythm.angle_at(np.arange(rhythm.count * 12) / 12)
    columns = np.round(angles * _STEPS / (2 * np.pi)).astype(int) % _STEPS
    periods = strip[..., columns].reshape(-1, rhythm.count, 12)
    periods = periods - periods.mean(axis=2, keepdims=True)
    sizes = np.sqrt((periods**2 + 1).sum(axis=(0, 2)))
    periods /= sizes[:, None]
    likeness = (periods * np.roll(periods, 1, axis=1)).sum(axis=(0, 2))
    eighth = max(3, rhythm.count // 8)
    if (
        np.median(likeness) < 0.65
        or ndimage.maximum_filter1d(likeness, eighth, mode="wrap").min() < 0.45
    ):
        return False
    if two_sided(sizes / sizes.mean(), np.exp(1j * angles[::12])) > 0.3:
        return False
    dips = sizes < 0.55 * ndimage.grey_closing(sizes, 2 * eighth + 1, mode="wrap")
    return not any_opposite(angles[::12][dips | (likeness < 0.3)])

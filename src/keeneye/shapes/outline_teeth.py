"""Counting and inspecting teeth along an outline."""

import numpy as np

from keeneye.shapes.background import Mask
from keeneye.shapes.doubling import added_teeth
from keeneye.shapes.ellipse import Ellipse, Numbers, Places, fit_ellipse, robust_fit
from keeneye.shapes.gear import (
    CUT_OFF,
    DOUBLED,
    HIDDEN,
    IRREGULAR,
    SMALL,
    SMOOTH,
    Gear,
    Tooth,
    any_opposite,
    overhang,
    two_sided,
)
from keeneye.shapes.rhythm import FEWEST_TEETH, Rhythm, find_rhythm, harmonics, turn

_LEAST_PITCH = 4.5  # pixels
_LEAST_DEPTH = 1.8  # pixels
_PHASES = (np.arange(24) - 11.5) / 24


def count_on_outline(outline: Places, size: tuple[int, int], grain: int = 1) -> Gear:
    """`size` is the picture's width and height, and `grain` the outline's step in pixels."""
    if len(outline) < 80:
        return Gear(reason=SMALL)
    gear = _count(outline, size, grain)
    if gear.reason and (overhang(outline, size) > -1).mean() > 0.03:
        return Gear(reason=CUT_OFF)
    return gear


def _count(outline: Places, size: tuple[int, int], grain: int) -> Gear:
    ellipse = fit_ellipse(outline[:: max(1, len(outline) // 700)])
    if ellipse is None:
        return Gear(reason=IRREGULAR)
    radii = _profile(outline, ellipse, grain)
    low, high = np.sort(radii)[[len(radii) // 10, -len(radii) // 10]]
    if high - low > 0.6:
        return Gear(reason=IRREGULAR)
    if (high - low) * ellipse.radius < 0.8 * _LEAST_DEPTH * grain:
        return Gear(reason=SMOOTH)
    gear = Gear(reason=IRREGULAR)
    for about in _likely_counts(radii.clip(low, high), ellipse):
        if (rhythm := _rhythm(radii, about)) is None:
            continue
        # The tips give a truer ellipse than the whole outline, which missing teeth pull aside.
        angles, heights = _fold(radii, rhythm)
        crest = np.median(heights, axis=0).argmax()
        tips = fit_ellipse(ellipse.to_picture(heights.max(axis=1) * np.exp(1j * angles[:, crest])))
        if tips is None or rhythm.count < 10:
            tips = ellipse.scaled(float(np.median(heights.max(axis=1))))
        truer = _profile(outline, tips, grain)
        if (again := _rhythm(truer, rhythm.count)) and again.count == rhythm.count:
            gear = _inspect(truer, again, tips, size, grain)
            if gear.count:
                break
    return gear


def _profile(outline: Places, ellipse: Ellipse, grain: int) -> Numbers:
    """The outermost radius at each angle, with the slant undone."""
    points = ellipse.to_circle(outline)
    steps = 2 ** int(np.clip(np.log2(2 * np.pi * ellipse.major / grain), 7, 12) + 0.5)
    radii = np.zeros(steps)
    bins = np.round(np.angle(points) * (steps / (2 * np.pi))).astype(int) % steps
    np.maximum.at(radii, bins, np.abs(points))
    known = np.flatnonzero(radii)
    return np.interp(np.arange(steps), known, radii[known], period=steps)


def _likely_counts(radii: Numbers, ellipse: Ellipse) -> list[float]:
    """The strongest bands of the spectrum."""
    most = min(len(radii) / 3, 2 * np.pi * ellipse.minor / _LEAST_PITCH)
    if most <= FEWEST_TEETH:
        return []
    counts = np.geomspace(FEWEST_TEETH, most, 80)
    power = np.abs(np.fft.rfft(radii)) ** 2
    bands = np.exp(-0.5 * ((np.arange(len(power)) / counts[:, None] - 1) / 0.09) ** 2) @ power
    padded = np.pad(bands, 1)
    peaks = np.flatnonzero((bands >= padded[:-2]) & (bands > padded[2:]))
    ranked = sorted(peaks, key=lambda peak: -bands[peak])[:3]
    # A band at a multiple of a stronger one is only an overtone of it.
    ratios = counts[ranked] / counts[ranked[:1]]
    is_overtone = (np.abs(ratios - 2) < 0.2) | (np.abs(ratios - 3) < 0.3)
    return counts[ranked][~is_overtone & (bands[ranked] > 0.15 * bands.max())].tolist()


def _rhythm(radii: Numbers, about: float) -> Rhythm | None:
    low, high = np.sort(radii)[[len(radii) // 12, -len(radii) // 12]]
    return find_rhythm(radii.clip(low, high)[None], about)


def _fold(radii: Numbers, rhythm: Rhythm) -> tuple[Numbers, Numbers]:
    """Angles and radii with a row for each tooth, from gap to gap."""
    angles = rhythm.angle_at(np.arange(float(rhythm.count))[:, None] + _PHASES)
    return angles, np.interp(angles, turn(len(radii)), radii, period=2 * np.pi)


def _inspect(
    radii: Numbers, rhythm: Rhythm, tips: Ellipse, size: tuple[int, int], grain: int
) -> Gear:
    count = rhythm.count
    angles, heights = _fold(radii, rhythm)
    reaches = heights.max(axis=1)
    if count >= 20:  # A lens or a shadow bends the ring a little.
        terms = harmonics(angles.mean(axis=1), 3)
        heights += 1 - (robust_fit(terms, reaches, 0.002) @ terms)[:, None]
    usual = np.median(heights, axis=0)
    top, root = np.median(heights.max(axis=1)), usual.min()
    depth, pixel = top - root, grain / tips.radius
    # A polygon's sides dip between its corners too, but only as far as a chord does.
    if depth - 1.1 * (1 - np.cos(np.pi / count)) < max(_LEAST_DEPTH * pixel, 0.1 / count):
        return Gear(reason=SMOOTH)
    if depth > 0.5 or depth * count > 14:
        return Gear(reason=IRREGULAR)
    crest = usual > root + 0.7 * (usual.max() - root)
    places = tips.to_picture(top * np.exp(1j * angles[:, crest].mean(axis=1)))
    outside = overhang(places, size)
    if outside.max() > 0.7 * depth * tips.radius:
        return Gear(reason=CUT_OFF)

    shapes = ((heights - root) / depth).clip(0, 2)
    loss = 1 - shapes[:, crest].max(axis=1) - np.maximum(0, outside) / (depth * tips.radius)
    gaps = np.minimum(shapes[:, 12:].min(axis=1), np.roll(shapes, -1, 0)[:, :12].min(axis=1))
    is_filled = gaps > 0.55
    likeness = _likeness(shapes, (usual - root) / depth)
    is_regular = (likeness > 0.7) & (np.abs(loss) < 0.45) & (shapes.max(axis=1) < 1.5)
    if is_regular.mean() < 0.6 or _longest_run(~is_regular) > max(1, count / 7):
        return Gear(reason=HIDDEN)
    # A few bumps can fall into step by chance, so the fewer they are the more alike they must be.
    if np.sort(likeness)[-min(count - 1, 8)] < (0.93 if count < 12 else 0.85):
        return Gear(reason=IRREGULAR)
    ways, bulk = np.exp(1j * angles[:, -1]), shapes.mean(axis=1)
    if any_opposite(angles[is_filled | (~is_regular & (loss < 0.3)), -1]):
        return Gear(reason=HIDDEN)
    # Lesser thickness fills the gaps in part, and makes the outline a poor judge of wear.
    filling = two_sided(gaps.clip(0, 1), ways)
    is_thick = filling > 0.07
    if (filling > 0.12 and likeness.min() < 0.4 + 2 * min(filling, 0.18)) or (
        is_thick and likeness.min() < 0.5 and abs(tips.squash) > 0.02 * tips.radius
    ):
        return Gear(reason=HIDDEN)
    is_thick |= two_sided(bulk[loss < 0.3], ways[loss < 0.3]) > 0.08

    scatter = np.median(np.abs(loss))
    sound = np.where(loss > 0.2, np.median(bulk), bulk)
    nearby = np.median([np.roll(sound, shift) for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    thinning = 1 - bulk / np.maximum(nearby, 0.05)
    is_short = loss > max(0.12, 1.5 * pixel / depth, 6 * scatter)
    leeway = max(0.22, 7 * np.median(np.abs(thinning)))
    is_broken = is_short | ((outside < -1) & (thinning > leeway + 0.05))
    is_swollen = thinning < -leeway
    middles = angles.mean(axis=1) + np.angle(shapes @ np.exp(2j * np.pi * _PHASES)) / count
    if added := added_teeth(reaches * np.exp(1j * middles), is_regular & ~is_broken):
        return Gear(reason=DOUBLED)
    is_thick |= added == 0
    is_covered = (loss < -0.4) | (is_filled & np.roll(is_filled, 1))
    is_unclear = is_covered | ((is_broken | is_swollen) & is_thick & (loss < 0.4))
    states = np.select(
        [loss > 0.7, is_unclear, is_broken, is_swollen],
        ["missing", "unclear", "broken", "misshapen"],
        "whole",
    )
    teeth = map(Tooth, places.real.tolist(), places.imag.tolist(), states.tolist())
    return Gear(tuple(teeth), tips=tips.scaled(float(top)))


def _likeness(shapes: Numbers, usual: Numbers) -> Numbers:
    """Each row's correlation with the usual tooth."""
    shapes, usual = shapes - shapes.mean(axis=1, keepdims=True), usual - usual.mean()
    return shapes @ usual / (np.linalg.norm(shapes, axis=1) * np.linalg.norm(usual) + 1e-9)


def _longest_run(flags: Mask) -> int:
    """Round the circle."""
    others = np.flatnonzero(~flags)
    return int(np.diff(others, append=others[0] + len(flags)).max()) - 1

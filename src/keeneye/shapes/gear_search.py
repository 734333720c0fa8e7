"""Finding the gears that are not blobs of their own: meshed, among clutter or on a busy ground.

The picture is cut up in many ways. Each roundish region is tried by its outline, and the
roundest by the rings near it. Two readings of one wheel must agree.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from keeneye.shapes.background import Floats, Mask
from keeneye.shapes.ellipse import Ellipse, Places, fit_ellipse
from keeneye.shapes.gear import DOUBLED, Gear
from keeneye.shapes.outline_teeth import count_on_outline
from keeneye.shapes.regions import components, outer_edge, without_holes
from keeneye.shapes.ring_teeth import count_on_rings
from keeneye.shapes.segmentation import Bytes

_SIDE = 560
_LEAST_RADIUS = 24
_MOST_REGIONS = 6  # of each way to cut
_MOST_RINGS = 8


class Sighting(NamedTuple):
    gear: Gear
    tips: Ellipse
    mask: Mask
    """Of a picture reduced by `factor`: the pixels, among others, that the gear is made of."""
    factor: int


class _Region(NamedTuple):
    roundness: float
    ellipse: Ellipse
    mask: Mask
    sharpness: float = 0
    filled: Mask | None = None
    origin: complex = 0


def search_gears(pixels: Bytes, foreground: Mask, known: list[Ellipse]) -> list[Sighting]:
    """The gears outside the `known` ones."""
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    factor = max(1, round(max(image.size) / _SIDE))
    small = np.atleast_3d(np.asarray(image.reduce(factor))).astype(np.float32)
    objects = foreground[::factor, ::factor]
    edges = _edges(small)
    regions = [
        region
        for mask in _cuts(small, objects, edges)
        for region in _round_regions(mask, edges, factor)
    ]
    regions += _inscribed(objects, factor)
    regions.sort(key=lambda region: -region.sharpness)
    regions = [each for each in regions if not any(_holds(big, each.ellipse) for big in known)]

    sightings: list[Sighting] = []
    doubled: list[Ellipse] = []  # A ring would cross from one half to the other unawares.
    for region in regions:
        readings = sum(seen.tips.resembles(region.ellipse, 0.2) for seen in sightings)
        if region.filled is not None and readings < 3:
            outline = factor * (outer_edge(region.filled) + region.origin)
            gear = count_on_outline(outline, image.size, factor)
            if gear.tips:
                sightings.append(Sighting(gear, gear.tips, region.mask, factor))
            elif gear.reason == DOUBLED:
                doubled.append(region.ellipse)
    tried: list[Ellipse] = []
    for region in sorted(regions, key=lambda region: -region.ellipse.radius * region.roundness**6):
        if len(tried) == _MOST_RINGS:
            break
        if any(region.ellipse.resembles(other, 0.06) for other in tried) or any(
            _holds(other, region.ellipse) for other in [*doubled, *(s.tips for s in sightings)]
        ):
            continue
        tried.append(region.ellipse)
        if (found := count_on_rings(image, region.ellipse)) and found.tips:
            sightings.append(Sighting(found, found.tips, region.mask, factor))

    wheels = [region.ellipse for region in regions if region.roundness > 0.9]
    kept: list[Sighting] = []
    # Of several cuts through one gear, that which loses least of it is the truest.
    for seen in sorted(
        sightings, key=lambda seen: sum(t.state != "whole" for t in seen.gear.teeth)
    ):
        rivals = [other for other in sightings if seen.tips.resembles(other.tips, 0.2)]
        is_hub = any(
            abs(wheel.to_circle(seen.tips.centre)) < 0.3 and wheel.radius > 1.12 * seen.tips.radius
            for wheel in [*wheels, *(other.tips for other in sightings)]
        )
        if (
            all(other.gear.count == seen.gear.count for other in rivals)
            and not (is_hub or _is_hole(seen.tips, foreground))
            and not any(_holds(other, seen.tips) for other in [*known, *(k.tips for k in kept)])
        ):
            kept.append(seen)
    wheels = [*known, *(seen.tips for seen in kept)]
    return [seen._replace(gear=_with_doubts(seen.gear, wheels)) for seen in kept]


def _with_doubts(gear: Gear, wheels: list[Ellipse]) -> Gear:
    """A tooth in mesh cannot be judged, and clutter of a tooth's colour looks like damage."""
    others = [wheel for wheel in wheels if wheel is not gear.tips]
    teeth = (
        replace(tooth, state="unclear")
        if tooth.state != "whole"
        or any(abs(wheel.to_circle(complex(tooth.x, tooth.y))) < 1.05 for wheel in others)
        else tooth
        for tooth in gear.teeth
    )
    return replace(gear, teeth=tuple(teeth))


def _holds(outer: Ellipse, inner: Ellipse) -> bool:
    return bool(abs(outer.to_circle(inner.centre)) + inner.radius / outer.radius < 1.2)


def _is_hole(tips: Ellipse, foreground: Mask) -> bool:
    """A splined bore is no gear. An "object" that fills the picture is the gear's ground."""
    points = tips.to_picture(np.array([[0.6], [1.1]]) * np.exp(1j * np.arange(44)))
    inside, outside = ndimage.map_coordinates(foreground, [points.imag, points.real], order=0)
    return bool(inside.mean() < 0.1 and outside.mean() > 0.9 and foreground.mean() < 0.5)


def _edges(pixels: Floats) -> Floats:
    """The largest change of any channel across each pixel."""
    padded = np.pad(
        np.ascontiguousarray(pixels.transpose(2, 0, 1)), [(0, 0), (1, 1), (1, 1)], "edge"
    )
    across = np.abs(padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2])
    return np.maximum(across, np.abs(padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1])).max(axis=0)


def _cuts(pixels: Floats, objects: Mask, edges: Floats) -> Iterator[Mask]:
    """By the background, by lightness and two axes of colour, by common colours and by edges."""
    yield objects
    channels = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    planes = [channels[0]]
    if pixels.shape[2] == 3:
        red, green, blue = channels
        planes = [(red + green + blue) / 3, red - green, (red + green) / 2 - blue]
    for plane in planes:
        low, high = np.quantile(plane[::4, ::4], [0.03, 0.97])
        levels = min(7, int(high - low) // 12)
        for level in np.linspace(low, high, levels + 2)[1:-1]:
            yield plane > level
            yield plane <= level
    for colour in _common_colours(pixels):
        distance = np.abs(channels - colour[:, None, None]).max(axis=0)
        yield distance < 14
        yield distance < 28
    busy = ndimage.uniform_filter(edges, 3)
    for level in np.quantile(busy[::4, ::4], [0.4, 0.65, 0.88]):
        yield busy > max(6, level)
        yield busy <= max(6, level)


def _common_colours(pixels: Floats) -> Iterator[Floats]:
    samples = pixels[::8, ::8].reshape(-1, pixels.shape[2])
    for _ in range(4):
        if not len(samples):
            break
        cells = (samples // 16).astype(int) @ 16 ** np.arange(pixels.shape[2])
        colour = samples[cells == np.bincount(cells).argmax()].mean(axis=0)
        samples = samples[np.abs(samples - colour).max(axis=1) > 20]
        yield colour


def _round_regions(mask: Mask, edges: Floats, factor: int) -> Iterator[_Region]:
    parts = [
        (part, origin)
        for part, origin in components(mask, _LEAST_RADIUS**2, 2 * _LEAST_RADIUS)
        if 0.4 < part.shape[0] / part.shape[1] < 2.5
    ]
    for part, origin in sorted(parts, key=lambda pair: -pair[0].size)[:_MOST_REGIONS]:
        # The first and last pixel of each row and column are enough to tell a round region.
        rows, columns = np.arange(len(part)), np.arange(part.shape[1])
        ends = [
            part.argmax(axis=1) + 1j * rows,
            columns[-1] - part[:, ::-1].argmax(axis=1) + 1j * rows,
            columns + 1j * part.argmax(axis=0),
            columns + 1j * (rows[-1] - part[::-1].argmax(axis=0)),
        ]
        points = np.concatenate(ends)[::4] + complex(*origin)
        # The border, and the contours of uneven light, are no edges.
        strength = edges[points.imag.astype(int), points.real.astype(int)]
        is_edge = strength > 7
        if is_edge.mean() < 0.5:
            continue
        points = factor * (points[is_edge] + 0.5 + 0.5j)
        ellipse = fit_ellipse(points)
        if ellipse and (roundness := _roundness(points, ellipse)) > 0.45:
            filled = without_holes(part)
            whole = filled if 0.45 < filled.mean() < 0.85 else None
            yield _Region(roundness, ellipse, mask, strength.mean(), whole, complex(*origin))


def _roundness(points: Places, ellipse: Ellipse) -> float:
    """The share of the ellipse that has points near it, times the share of points near it."""
    unit = ellipse.to_circle(points)
    near = np.abs(np.abs(unit) - 1) < 0.12
    sectors = np.unique(np.floor(np.angle(unit[near]) * 12 / np.pi))
    return float(min(24, len(sectors)) / 24 * near.mean())


def _inscribed(objects: Mask, factor: int) -> Iterator[_Region]:
    """The largest circles that fit into the objects, which is where meshed gears are."""
    room = 3 * ndimage.distance_transform_edt(np.pad(without_holes(objects)[1::3, 1::3], 1))
    rows, columns = np.indices(room.shape)
    places = 3 * (columns + 1j * rows) - 1.5 - 1.5j
    for _ in range(5):
        radius, centre = float(room.max()), complex(places.flat[room.argmax()])
        if radius < _LEAST_RADIUS:
            break
        room[np.abs(places - centre) < radius + 0.7 * room] = 0
        yield _Region(0.89, Ellipse(factor * centre, 1.04 * factor * radius), objects)

"""From a picture to its blobs."""

from dataclasses import replace

import numpy as np
from PIL import Image

from keeneye.errors import SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource
from keeneye.shapes.background import Mask
from keeneye.shapes.blob import Blob
from keeneye.shapes.ellipse import Ellipse
from keeneye.shapes.gear import SMALL, SMOOTH
from keeneye.shapes.gear_search import Sighting, search_gears
from keeneye.shapes.regions import components
from keeneye.shapes.scene import Scene, read_scene


def find_blobs(
    picture: PictureSource | Picture | Page, min_area: float | None = None, *, teeth: bool = False
) -> list[Blob]:
    """The objects in a picture, or the true regions of a boolean array, largest first.

    `min_area` is in pixels: by default a ten-thousandth of the picture, and at least 25. With
    `teeth`, a gear that touches other things is searched for and becomes a blob of its own, and
    gears come first.
    """
    if min_area is not None and not min_area >= 0:
        raise SettingError(f"min_area must be 0 or more, not {min_area}")
    scene = read_scene(picture)
    speck = max(25, scene.mask.size / 10_000)
    least = speck if min_area is None else min_area
    hole = min(least, speck) / 2
    blobs = [Blob(part, origin, scene, hole) for part, origin in components(scene.mask, least)]
    if teeth and _may_hide_gears(blobs):
        known = [blob.gear.tips for blob in blobs if blob.gear.tips]
        for sighting in search_gears(scene.pixels, scene.mask, known):
            blobs = _with_gear(blobs, sighting, scene, least, hole)
    return sorted(blobs, key=lambda blob: (teeth and not blob.teeth, -blob.area))


def _may_hide_gears(blobs: list[Blob]) -> bool:
    settled = [blob for blob in blobs if blob.teeth or blob.gear.reason == SMOOTH]
    unsettled = [blob for blob in blobs if not blob.teeth and blob.gear.reason != SMALL]
    return not settled or any(min(blob.width, blob.height) >= 48 for blob in unsettled)


def _with_gear(
    blobs: list[Blob], sighting: Sighting, scene: Scene, least: float, hole: float
) -> list[Blob]:
    """The blobs, with the gear cut out of those that it overlaps."""
    mask = sighting.mask
    if sighting.factor > 1:
        size = [side * sighting.factor for side in mask.shape[::-1]]
        smooth = Image.fromarray(mask * np.uint8(255)).resize(size, Image.Resampling.BILINEAR)
        mask = np.asarray(smooth)[: scene.size[1], : scene.size[0]] > 127
    disc = _inside(sighting.tips.scaled(1.015), scene.size)
    wheel = np.count_nonzero(disc)
    others = []
    for blob in blobs:
        left, top, right, bottom = blob.box
        covered = disc[top:bottom, left:right]
        shared = np.count_nonzero(blob.filled & covered)
        if blob.teeth or not shared:
            others.append(blob)
        elif shared > 0.7 * wheel and np.count_nonzero(blob.filled) - shared < 0.06 * wheel:
            blob.gear = sighting.gear
            return blobs
        else:
            for part, (x, y) in components(blob.mask & ~covered, max(least, 0.02 * wheel)):
                others.append(Blob(part, (left + x, top + y), scene, hole))
    parts = components(mask & disc, max(least, 1))
    if (largest := max(parts, key=lambda pair: pair[0].size, default=None)) is None:
        return blobs
    gear = Blob(*largest, replace(scene, bounds=None), hole)
    gear.gear = sighting.gear
    return [gear, *others]


def _inside(ellipse: Ellipse, size: tuple[int, int]) -> Mask:
    from PIL import ImageDraw

    canvas = Image.new("1", size)
    corners = ellipse.to_picture(np.exp(2j * np.pi * np.arange(180) / 180))
    ImageDraw.Draw(canvas).polygon(corners.view(float).tolist(), 1)
    return np.asarray(canvas) > 0

"""From a picture to its blobs."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from keeneye.errors import SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource
from keeneye.shapes.background import Mask
from keeneye.shapes.blob import Blob
from keeneye.shapes.ellipse import Ellipse
from keeneye.shapes.gear import Gear
from keeneye.shapes.regions import components
from keeneye.shapes.scene import Scene, read_scene

if TYPE_CHECKING:
    from keeneye.shapes.gear_search import Sighting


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
        from keeneye.shapes.gear_search import search_gears  # Slow to import, and seldom needed.

        known = {blob: blob.gear.tips for blob in blobs if blob.gear.tips}
        blobs = [blob for blob in blobs if blob not in known]
        gears = list(known)
        for sighting in search_gears(scene.pixels, scene.mask, list(known.values())):
            found, blobs = _cut_out(sighting, blobs, scene, least, hole)
            gears += found
        blobs += gears
    return sorted(blobs, key=lambda blob: (teeth and not blob.teeth, -blob.area))


def _may_hide_gears(blobs: list[Blob]) -> bool:
    others = [blob for blob in blobs if not blob.teeth]
    return len(others) == len(blobs) or any(min(b.width, b.height) >= 48 for b in others)


def _cut_out(
    sighting: "Sighting", blobs: list[Blob], scene: Scene, least: float, hole: float
) -> tuple[list[Blob], list[Blob]]:
    """The gear's blob, unless it is too small, and what is left of the others."""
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
        if not shared:
            others.append(blob)
        elif shared > 0.7 * wheel and np.count_nonzero(blob.filled) - shared < 0.06 * wheel:
            blob.gear = sighting.gear
            return [blob], [other for other in blobs if other is not blob]
        else:
            for part, (x, y) in components(blob.mask & ~covered, max(least, 0.02 * wheel)):
                others.append(rest := Blob(part, (left + x, top + y), scene, hole))
                rest.gear = Gear(reason=blob.gear.reason)
    parts = components(mask & disc, max(least, 1))
    if (largest := max(parts, key=lambda pair: pair[0].size, default=None)) is None:
        return [], blobs
    gear = Blob(*largest, replace(scene, bounds=None), hole)
    gear.gear = sighting.gear
    return [gear], others


def _inside(ellipse: Ellipse, size: tuple[int, int]) -> Mask:
    canvas = Image.new("1", size)
    corners = ellipse.to_picture(np.exp(2j * np.pi * np.arange(180) / 180))
    ImageDraw.Draw(canvas).polygon(corners.view(float).tolist(), 1)
    return np.asarray(canvas) > 0

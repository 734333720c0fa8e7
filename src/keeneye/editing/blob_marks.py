"""Drawing blobs: their outlines, numbers and teeth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.detections import Detections
from keeneye.editing.drawing import draw_page
from keeneye.media.page import Page

if TYPE_CHECKING:
    from keeneye.shapes.blob import Blob

_OUTLINE = (0, 230, 118)
_TIP = (64, 196, 255)
_OBJECT, _FLAW = 0, 1


def draw_blobs(page: Page, blobs: Sequence["Blob"], teeth: bool) -> Page:
    """The page in colour with its blobs numbered from 1. Its pixels may be reused."""
    page = page.in_colour()
    weight = 1 + min(page.width, page.height) // 700
    boxes: list[tuple[float, ...]] = []
    kinds, captions = [], []
    for number, blob in enumerate(blobs, 1):
        _dot(page, blob.outline, weight - 1, _OUTLINE)
        caption = str(number)
        if teeth and blob.gear.tips:
            caption += f": {blob.teeth} teeth"
            tips = np.array([(tooth.x, tooth.y) for tooth in blob.gear.teeth])
            _dot(page, tips, weight + 1, _TIP)
            reach = max(6, 3 * blob.gear.tips.radius / len(tips))
            some_whole = any(tooth.state == "whole" for tooth in blob.gear.teeth)
            for tooth in blob.gear.teeth:
                if tooth.state != "whole" and some_whole:
                    boxes.append(
                        (tooth.x - reach, tooth.y - reach, tooth.x + reach, tooth.y + reach)
                    )
                    kinds.append(_FLAW)
                    captions.append(str(tooth.state))
        boxes.append(blob.box)
        kinds.append(_OBJECT)
        captions.append(caption + (": teeth unknown" if teeth and not blob.teeth else ""))
    count, corners = len(boxes), np.array(boxes, np.float32).reshape(-1, 4)
    sure, no_points = np.ones(count, np.float32), np.empty((count, 0, 2), np.float32)
    marks = Detections(corners, sure, np.array(kinds, np.int64), no_points, ("object", "flaw"))
    return draw_page(page, marks, captions)


def _dot(page: Page, points: NDArray[np.float64], reach: int, colour: tuple[int, ...]) -> None:
    around = np.arange(-reach, reach + 1)
    rows = (points[:, 1, None, None].astype(int) + around[:, None]).clip(0, page.height - 1)
    columns = (points[:, 0, None, None].astype(int) + around).clip(0, page.width - 1)
    opaque = np.array([*colour, 255][: len(page.mode)])
    page.pixels[rows, columns] = opaque * (page.full_scale // 255)

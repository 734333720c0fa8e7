"""`draw`, `crop` and `redact` for one picture in memory."""

import os
from typing import Any

import numpy as np

from keeneye.detection.detections import Detections
from keeneye.detection.query import Query
from keeneye.editing import covering, framing
from keeneye.editing.drawing import draw_page
from keeneye.errors import SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource, open_picture
from keeneye.media.reading import read_pages


def draw(image: PictureSource, detections: Detections) -> Any:
    """A copy with the detections drawn on it: an array for an array, or else a PIL image."""
    return _like(image, draw_page(_only_page(open_picture(image), "detect_files"), detections))


def crop(
    image: PictureSource,
    detections: Detections | None = None,
    *,
    model: str | os.PathLike[str] = "face",
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = False,
    largest: bool = False,
    margin: float = framing.DEFAULT_MARGIN,
    size: int | tuple[int, int] | None = None,
    aspect: float | None = None,
    align: bool = False,
    padding: framing.Padding = "edge",
) -> list[Any]:
    """A crop of each object, best first: arrays for an array, or else PIL images.

    Args:
        detections: what to crop; by default, what `model` finds. See `Detector` for its arguments.
        largest: crop only the largest object.
        margin: added on each side, as a share of the object's width and height.
        size: the width and height of each crop, or its longer side (square without `aspect`).
        aspect: width / height. The crop grows to reach it; nothing is stretched.
        align: turn each crop so that the eyes are level.
        padding: what lies beyond the picture's border: "edge", "mirror" or "black".
    """
    frame = framing.Framing(largest, margin, size, aspect, align, padding)
    picture = open_picture(image)
    page = _only_page(picture, "crop_files")
    if detections is None:
        query = Query(model, threshold, min_size, quarter_turns)
        detections = query.detector()(open_picture(page.rgb(), picture.name))
    return [_like(image, frame.cut(page, one)) for one in frame.choose(detections)]


def redact(
    image: PictureSource,
    detections: Detections | None = None,
    *,
    model: str | os.PathLike[str] = "face",
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = True,
    method: covering.Method = "blur",
    shape: covering.Shape = "box",
    margin: float = covering.DEFAULT_MARGIN,
) -> Any:
    """An upright copy with each object hidden: an array for an array, or else a PIL image.

    Args:
        detections: what to hide; by default, what `model` finds at a lowered threshold.
        method: "blur", "pixelate" or "solid".
        shape: "box" or "ellipse".
        margin: added on each side, as a share of the object's size.
    """
    cover = covering.Cover(method, shape, margin)
    picture = open_picture(image)
    page = _only_page(picture, "redact_files")
    if detections is None:
        query = Query(model, threshold, min_size, quarter_turns, cautious=True)
        detections = query.detector()(open_picture(page.rgb(), picture.name))
    cover.apply(page.planes(), cover.regions(detections))
    return _like(image, page)


def _only_page(picture: Picture, alternative: str) -> Page:
    if picture.paged:
        raise SettingError(f"{picture.name} has several pages or frames: use keeneye.{alternative}")
    return next(read_pages(picture))


def _like(image: PictureSource, page: Page) -> Any:
    if not isinstance(image, np.ndarray):
        return page.to_image()
    return page.pixels[..., 0] if image.ndim == 2 and page.mode == "L" else page.pixels

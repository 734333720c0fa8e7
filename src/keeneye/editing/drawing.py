"""Drawing boxes, landmarks and captions."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from keeneye.detection.detections import Detections
from keeneye.media.formats import allowing
from keeneye.media.page import Page

# Index 0 is "not drawn" and 1 is the captions' ink; the rest tell classes or tracks apart.
_COLOURS = np.array(
    [
        (0, 0, 0),
        (0, 0, 0),
        (0, 230, 118),
        (255, 196, 0),
        (64, 196, 255),
        (255, 110, 180),
        (255, 138, 61),
        (190, 150, 255),
        (240, 240, 240),
    ]
)


def draw_page(page: Page, found: Detections, captions: Sequence[str] | None = None) -> Page:
    """The page in colour, at its depth, with `found` drawn on it. Its pixels may be reused.

    `captions` replace the usual ones, and are drawn however small the object.
    """
    page = page.in_colour()
    marks = Image.new("L", (page.width, page.height))
    pen = ImageDraw.Draw(marks)
    pen.fontmode = "1"
    heaviest = max(2, min(marks.size) // 300)
    for row, record in reversed(list(enumerate(found.to_records()))):
        left, top, right, bottom = record["box"]
        size = max(right - left, bottom - top)
        colour = 2 + int(record.get("track", found.class_id[row])) % (len(_COLOURS) - 2)
        weight = int(min(heaviest, 1 + size // 30))
        pen.rectangle(record["box"], outline=colour, width=weight)
        if size < 32 and not captions:  # Dots and a caption would bury so small an object.
            continue
        for point in record["landmarks"]:
            pen.circle(point, weight, fill=colour)
        words = [record["label"]] if len(found.class_names) > 1 else []
        words += [f"#{record['track']}"] if "track" in record else []
        caption = captions[row] if captions else " ".join([*words, f"{record['confidence']:.2f}"])
        line = 6 * heaviest + 2
        corner, lettering = (left, max(0, top - line)), font(line - 2)
        length = pen.textlength(caption, lettering)
        pen.rectangle([corner, (left + length + 3, corner[1] + line)], fill=colour)
        pen.text((left + 2, corner[1]), caption, fill=1, font=lettering)
    with allowing(page.width * page.height):
        indices = np.asarray(marks)
    drawn = np.nonzero(indices)
    opaque = np.pad(_COLOURS, ((0, 0), (0, len(page.mode) - 3)), constant_values=255)
    page.pixels[drawn] = opaque[indices[drawn]] * (page.full_scale // 255)
    return page


@lru_cache(maxsize=16)
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)

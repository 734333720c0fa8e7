"""Small pictures for a report: a mistake in its surroundings, and a network's filters."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from keeneye.media.pictures import open_picture
from keeneye.plots.mistakes import Case

LABEL_COLOR, DETECTION_COLOR = "#19b5fe", "#ff8c1a"
SIDE = 160
_CONTEXT = 1.6  # the view's side over the boxes'
_LEAST_VIEW = 40


def case_thumbnail(case: Case) -> Image.Image:
    outlines = [(case.labelled, LABEL_COLOR), (case.detected, DETECTION_COLOR)]
    corners = np.concatenate([box.reshape(2, 2) for box, _ in outlines if box is not None])
    near, far = corners.min(axis=0), corners.max(axis=0)
    size = np.array([case.picture.width, case.picture.height])
    side = min(max(float((far - near).max()) * _CONTEXT, _LEAST_VIEW), size.max())
    origin = np.where(
        side > size, (size - side) / 2, np.clip((near + far - side) / 2, 0, size - side)
    )

    reduction = 2 ** int(np.clip(np.log2(side / SIDE), 0, 3))
    pixels = Image.fromarray(open_picture(case.picture.path).rgb(reduction))
    # Pillow's `crop` takes only Python's own numbers.
    x1, y1, x2, y2 = (np.hstack([origin, origin + side]) * pixels.width / size[0]).tolist()
    view = pixels.crop((x1, y1, max(x2, x1 + 1), max(y2, y1 + 1))).resize((SIDE, SIDE))
    pen = ImageDraw.Draw(view)
    for box, color in outlines:
        if box is not None:
            placed = (box - np.tile(origin, 2)) * SIDE / side
            pen.rectangle(placed.clip(0, SIDE - 1).tolist(), outline=color, width=2)
    return view


def filter_sheet(filters: NDArray[np.float32], columns: int = 16, side: int = 48) -> Image.Image:
    """Each filter stretched to its own range, with zero as mid grey."""
    step = side + 4
    rows = -(-len(filters) // columns)
    sheet = Image.new("RGBA", (min(len(filters), columns) * step, rows * step))
    for index, weights in enumerate(np.nan_to_num(filters)):
        levels = 127.5 + 127.5 * weights / max(float(np.abs(weights).max()), 1e-12)
        tile = Image.fromarray(levels.astype(np.uint8)).resize(
            (side, side), Image.Resampling.NEAREST
        )
        sheet.paste(tile, (index % columns * step, index // columns * step))
    return sheet

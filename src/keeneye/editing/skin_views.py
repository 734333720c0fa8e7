"""Pictures of where skin was found, and of the maps behind the answer."""

import numpy as np
from PIL import Image, ImageDraw

from keeneye import color
from keeneye.color.spaces import Floats
from keeneye.color.tables import Mask
from keeneye.editing.drawing import font
from keeneye.media.pixels import RGB

_TINT, _MARK = (0, 230, 118), (255, 196, 0)
_COLUMNS, _CAPTION = 4, 22
_PANEL, _LEAST_PANEL = 480, 160  # pixels


def overlay(rgb: RGB, mask: Mask) -> RGB:
    """The picture with its skin tinted green."""
    image = Image.fromarray(rgb)
    image.paste(_TINT, mask=Image.fromarray(mask * np.uint8(128)))
    return np.asarray(image)


def map_sheet(rgb: RGB, probability: Floats, faces: Floats) -> RGB:
    """Eight captioned panels, from the picture to its skin and its faces' eyes and mouths."""
    scale = min(1, _PANEL / max(rgb.shape[:2]))
    size = (max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))

    def shrunk(pixels: RGB | Floats) -> Image.Image:
        return Image.fromarray(pixels).resize(size, Image.Resampling.BOX)

    picture = shrunk(rgb)
    chroma = (color.rgb_to_ycbcr(np.asarray(picture))[..., 1:] - 128) * 3 + 128
    eyes, mouths, marked = Image.new("F", size), Image.new("F", size), picture.copy()
    for box in faces:
        x1, y1 = np.floor(box[:2]).astype(int).tolist()
        face = rgb[y1 : int(np.ceil(box[3])), x1 : int(np.ceil(box[2]))]
        corner = (round(x1 * scale), round(y1 * scale))
        sides = (max(1, round(face.shape[1] * scale)), max(1, round(face.shape[0] * scale)))
        for panel, mapped in ((eyes, color.eye_map), (mouths, color.mouth_map)):
            panel.paste(Image.fromarray(np.sqrt(mapped(face)) * 255).resize(sides), corner)
    for points in color.eyes_and_mouth(rgb, faces) * scale:
        ImageDraw.Draw(marked).polygon(points.ravel().tolist(), outline=_MARK, width=2)
    panels = {
        "picture": picture,
        "Cb": Image.fromarray(chroma[..., 0]),
        "Cr": Image.fromarray(chroma[..., 1]),
        "skin probability": shrunk((probability * 255).astype(np.uint8)),
        "skin": shrunk((probability > 0.5) * np.uint8(255)),
        "eye map": eyes,
        "mouth map": mouths,
        "eyes and mouth": marked,
    }
    width, height = max(size[0], _LEAST_PANEL) + 2, size[1] + _CAPTION
    sheet = Image.new("RGB", (width * _COLUMNS, height * len(panels) // _COLUMNS), "white")
    for index, (caption, panel) in enumerate(panels.items()):
        left, top = index % _COLUMNS * width, index // _COLUMNS * height
        ImageDraw.Draw(sheet).text((left + 4, top + 2), caption, "black", font(_CAPTION - 6))
        sheet.paste(panel.convert("RGB"), (left + 1, top + _CAPTION))
    return np.asarray(sheet)

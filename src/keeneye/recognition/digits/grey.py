"""A page as the grey picture that a person would see."""

import numpy as np
from PIL import Image

from keeneye.errors import SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import Picture
from keeneye.media.pixels import array_to_rgb
from keeneye.media.reading import read_pages
from keeneye.recognition.digits.inputs import FAINTEST


def only_page(picture: Picture) -> Page:
    if picture.paged:
        raise SettingError(f"{picture.name}: has several pages; `read_digit_files` reads them all")
    return next(read_pages(picture))


def to_grey(page: Page) -> Image.Image:
    """What is transparent becomes paper: white, or black if the ink is light."""
    is_plain = page.mode == "L" and page.pixels.dtype == np.uint8
    image = Image.fromarray(page.pixels[..., 0] if is_plain else page.rgb())
    grey = image.convert("L")
    if _contrast(grey) < 2 * FAINTEST:  # Red on green may differ in hue alone.
        grey = max(image.split(), key=_contrast)
    if not page.mode.endswith("A"):
        return grey
    opacity = Image.fromarray(array_to_rgb(page.pixels[..., -1:])[..., 0])
    visible = np.array(grey.histogram(opacity))
    paper = Image.new("L", grey.size, 0 if visible[128:].sum() > visible[:128].sum() else 255)
    return Image.composite(grey, paper, opacity)


def _contrast(grey: Image.Image) -> float:
    return float(np.ptp(grey.getextrema()))

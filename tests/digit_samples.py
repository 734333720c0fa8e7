"""Digits in Pillow's own typeface, which the reader was not trained on."""

from PIL import Image, ImageDraw, ImageFont


def written(text, size=40, margin=20, ink=0, paper=255, mode="L"):
    font = ImageFont.load_default(size)
    pen = ImageDraw.Draw(Image.new("L", (1, 1)))
    left, top, right, bottom = pen.textbbox((0, 0), text, font, spacing=size // 2)
    sheet = Image.new(mode, (right - left + 2 * margin, bottom - top + 2 * margin), paper)
    ImageDraw.Draw(sheet).text((margin - left, margin - top), text, ink, font, spacing=size // 2)
    return sheet

"""What writing lies on and is confused with: paper, rules, light, noise and photos."""

import io
from random import Random

import numpy as np
from material import Ink, Material
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from keeneye.recognition.digits.inputs import Grey


class Paper:
    def __init__(self, material: Material, seed: int) -> None:
        self.material = material
        self.random = Random(seed)
        self.uniform, self.gauss = self.random.uniform, self.random.gauss
        self.choice = self.random.choice
        rng = np.random.default_rng(seed)
        self._noise = rng.standard_normal((512, 512), np.float32)
        coarse = Image.fromarray(rng.standard_normal((24, 24), np.float32))
        self._clouds = np.asarray(coarse.resize((768, 768), Image.Resampling.BICUBIC))

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def on_paper(self, ink: Ink, boxes: NDArray[np.float64]) -> Grey:
        uniform, shape = self.uniform, ink.shape
        bounds = (*boxes[:, :2].min(axis=0), *boxes[:, 2:4].max(axis=0)) if len(boxes) else None
        if self.chance(0.12):  # as a screen or a drawing program shows it
            return np.asarray(
                self._degraded(Image.fromarray(255 - 255 * ink.clip(0, 1)).convert("L"))
            )
        if self.chance(0.3):
            ink *= 1 - uniform(0, 0.22) * np.abs(self._patch(self._noise, shape))
        if self.chance(0.3 if bounds else 0.7):
            ink = np.maximum(ink, self._clutter(shape, bounds))
        elif bounds and self.chance(0.12):
            ink = np.maximum(ink, self._comb(shape, boxes))
        if self.chance(0.55):
            ink += uniform(0.01, 0.13) * self._patch(self.choice(self.material.papers), shape)
        elif self.chance(0.15):
            ink += self._photo(shape) * np.float32(uniform(0, 0.4) / 255)
        paper = uniform(110, 255)
        contrast = paper * (uniform(0.5, 1) if self.chance(0.65) else uniform(0.13, 0.5))
        grey = paper - contrast * ink.clip(-0.5, 1.1)
        if self.chance(0.4):
            grey *= 1 - uniform(0, 0.2) * np.abs(self._patch(self._clouds, shape))
        if self.chance(0.06):  # the edge of a shadow
            edge = np.tanh((np.arange(shape[1]) - uniform(0, shape[1])) / uniform(1, 12))
            grey *= (0.8 + uniform(-0.2, 0.2) * edge).astype(np.float32)
        if self.chance(0.7):
            grey += contrast * uniform(0, 0.3) ** 2 * self._patch(self._noise, shape)
        picture = self._degraded(Image.fromarray(grey.clip(0, 255).astype(np.uint8)))
        if bounds and self.chance(0.35):  # The picture, or the slip of paper, ends close by.
            widest = self.choice([1, 4, 8, 14])
            margins = [uniform(-0.5, widest) for _ in range(4)]
            left, top = (round(bounds[i] - margins[i]) for i in (0, 1))
            right, bottom = (round(bounds[i] + margins[i]) for i in (2, 3))
            tone = np.median(grey[::4, ::4]) + self.gauss(0, 0.08 * contrast)
            sheet = Image.new(
                "L", picture.size, int(tone if self.chance(0.75) else uniform(0, 300))
            )
            sheet.paste(picture.crop((left, top, right, bottom)), (left, top))
            picture = sheet
        return np.asarray(picture)

    def _clutter(self, shape: tuple[int, ...], bounds: tuple[float, ...] | None) -> Ink:
        """Rules, frames and specks; where nothing is written, scribbles and shapes too."""
        uniform, (height, width) = self.uniform, shape
        sheet = Image.new("L", (2 * width, 2 * height))
        pen, tone, weight = ImageDraw.Draw(sheet), int(uniform(60, 255)), self.choice([1, 2, 2, 3])
        left, top, right, bottom = (2 * side for side in bounds or (0, 0, width, height))
        tilt = self.gauss(0, 3)
        match self.random.randrange(5 if bounds else 8):
            case 0 | 1:
                y = bottom + self.gauss(0, 5) if bounds else uniform(0, bottom)
                pen.line((0, y - tilt, 2 * width, y + tilt), tone, weight)
            case 2:
                margin = uniform(5, 14) if bounds else -uniform(0, height / 2)
                frame = (left - 2 * margin, top - margin, right + 2 * margin, bottom + margin)
                pen.rectangle(frame, outline=tone, width=weight)
            case 3:
                pitch = uniform(22, 60)
                for place in np.arange(uniform(-pitch, 0), 2 * width, pitch):
                    pen.line((0, place - tilt, 2 * width, place + tilt), tone // 2, 2)
                    pen.line((place + tilt / 4, 0, place - tilt / 4, 2 * height), tone // 2, 2)
            case 4:
                for _ in range(self.random.randint(1, 25)):
                    pen.circle(
                        (uniform(0, 2 * width), uniform(0, 2 * height)), uniform(0.5, 3), tone
                    )
            case 5:
                points = [(uniform(-50, right + 50), uniform(-50, bottom + 50)) for _ in range(6)]
                pen.line(points, tone, weight)
            case _:
                for _ in range(self.random.randint(1, 4)):
                    circle = (uniform(0, right), uniform(0, bottom), uniform(10, 40))
                    sides = self.choice([3, 4, 4, 20])
                    fill = tone if sides > 4 or self.chance(0.5) else None
                    turn = self.choice([0, uniform(0, 90)])
                    pen.regular_polygon(circle, sides, turn, fill, tone, weight)
        return np.asarray(sheet.reduce(2), np.float32) / 255

    def _comb(self, shape: tuple[int, ...], boxes: NDArray[np.float64]) -> Ink:
        """The cells of a form or a table, with a wall wherever two glyphs leave room."""
        sheet = Image.new("L", shape[::-1])
        pen, tone, margin = ImageDraw.Draw(sheet), int(self.uniform(90, 255)), self.uniform(3, 8)
        top, bottom = boxes[:, 1].min() - margin, boxes[:, 3].max() + margin
        left, right = boxes[:, 0].min() - margin, boxes[:, 2].max() + margin
        pen.rectangle((left, top, right, bottom), outline=tone, width=self.choice([1, 1, 2]))
        for end, start in zip(boxes[:-1, 2], boxes[1:, 0], strict=True):
            if start - end >= 4:
                pen.line(((start + end) / 2, top, (start + end) / 2, bottom), tone)
        return np.asarray(sheet, np.float32) / 255

    def distraction(self, shape: tuple[int, ...]) -> Grey:
        """No writing: part of a photo, bare paper, a pattern, or things of a digit's size."""
        draw = self.random.random()
        if draw < 0.38:
            return self._photo(shape)
        if draw < 0.65:
            return self._blank(shape)
        if draw < 0.72:
            pattern = self._patch(
                self.choice([self._noise, self.choice(self.material.papers)]), shape
            )
            return (128 + self.uniform(10, 90) * pattern).clip(0, 255).astype(np.uint8)
        sheet, x = None, self.uniform(0, 30)
        while x < shape[1]:
            photo = self.choice(self.material.photos)
            if self.chance(0.15):  # a bare sheet in uneven light
                tones = [self.random.randrange(256) for _ in range(2)]
                photo = np.array([tones] if self.chance(0.5) else [tones[:1], tones[1:]], np.uint8)
            height = round(self.uniform(12, 20 + shape[0] / 2))
            size = (round(height * self.uniform(0.5, 1.5)), height)
            thing = Image.fromarray(photo).resize(size, Image.Resampling.BILINEAR, None, 2)
            tone = self.choice([int(photo[0, 0]), int(np.median(photo[::16, ::16]))])
            sheet = sheet or Image.new("L", shape[::-1], tone)
            sheet.paste(thing, (round(x), round((shape[0] - height) / 2 + self.gauss(0, 2))))
            x += size[0] + self.uniform(15, 50)
        return np.asarray(sheet)

    def _blank(self, shape: tuple[int, ...]) -> Grey:
        """A camera's noise as JPEG leaves it, enlarged and raised in contrast."""
        noise = self.uniform(40, 220) + self.uniform(1, 7) * self._patch(self._noise, shape)
        picture = _as_jpeg(Image.fromarray(noise.astype(np.uint8)), self.random.randint(40, 90))
        zoom = self.choice([1, self.uniform(1, 2.3)])
        area = (0, 0, shape[1] / zoom, shape[0] / zoom)
        grey = np.asarray(picture.resize(picture.size, Image.Resampling.BILINEAR, area))
        gain = self.choice([1, self.uniform(1, 3), self.uniform(1, 8)])
        return (grey.mean() + gain * (grey - grey.mean())).clip(0, 255).astype(np.uint8)

    def _degraded(self, picture: Image.Image) -> Image.Image:
        draw = self.random.random()
        if draw < 0.12:
            shrink = self.uniform(0.45, 0.85)
            small = picture.resize([round(side * shrink) for side in picture.size])
            return small.resize(picture.size, Image.Resampling.BILINEAR)
        if draw < 0.3:
            return picture.filter(ImageFilter.GaussianBlur(self.uniform(0.3, 0.9)))
        return _as_jpeg(picture, self.random.randint(25, 85)) if draw < 0.45 else picture

    def _photo(self, shape: tuple[int, ...]) -> Grey:
        photo = Image.fromarray(self.choice(self.material.photos))
        zoom = min(self.uniform(0.4, 2.5), photo.width / shape[1], photo.height / shape[0]) * 0.999
        width, height = zoom * shape[1], zoom * shape[0]
        x, y = self.uniform(0, photo.width - width), self.uniform(0, photo.height - height)
        area = (x, y, x + width, y + height)
        return np.asarray(photo.resize(shape[::-1], Image.Resampling.BILINEAR, area))

    def _patch(self, sheet: Ink, shape: tuple[int, ...]) -> Ink:
        y, x = (self.random.randrange(sheet.shape[axis] - shape[axis]) for axis in (0, 1))
        return sheet[y : y + shape[0], x : x + shape[1]]


def _as_jpeg(picture: Image.Image, quality: int) -> Image.Image:
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file, formats=["JPEG"])

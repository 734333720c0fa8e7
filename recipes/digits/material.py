"""What lines are made of: glyphs from pens, scans and fonts, whole scanned strings, and paper."""

import json
import string
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import strokes
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.morphology import skeletonize

Ink = NDArray[np.float32]

UNIT = 32
"""A digit's height in a glyph's pixels."""
CHARACTERS = string.digits + string.ascii_letters + ".,-=:/$#()%+*?&"
PENS = (1.3, 1.7, 2.2, 2.9, 4.0)
_NOT_TEXT = ("Weather", "DSEG14", "Libertine_I", "Biolinum_K", "OCRBE", "OCRBF", "OCRBX", "Math")
_NOT_TEXT += ("Hairline", "D050000L", "Symbols")


class Glyph(NamedTuple):
    ink: Ink
    drop: float = 0.0
    """How far its middle lies below that of the digits."""
    bearing: float = 0.0
    """The space that a font leaves on either side."""


Alphabet = dict[str, list[Glyph]]


class Scan(NamedTuple):
    """A real string: 0 for paper and 1 for ink, its digits' boxes, and their classes."""

    ink: Ink
    boxes: NDArray[np.float64]
    digits: list[int]


@dataclass
class Material:
    scans: list[Scan]
    cut_outs: Alphabet
    pens: list[Alphabet]
    postal: list[Alphabet]
    families: list[list[Alphabet]]
    papers: list[Ink]
    photos: list[NDArray[np.uint8]]


def gather(digits: Path, fonts: Path, photos: Path, held_out: int) -> Material:
    """The first `held_out` of the cheques' training strings are left out."""
    rng = np.random.default_rng(0)
    scans = cheques(digits / "cheque-amounts")[held_out:]
    families = [
        [alphabet for path in font_files(folder) if (alphabet := _font(path))]
        for folder in sorted(fonts.iterdir())
    ]
    return Material(
        scans,
        _cut_outs(scans),
        [_pen(width, rng) for width in PENS],
        _postal(digits / "usps" / "zip.train.bz2", rng),
        [family for family in families if family],
        [_paper(rng) for _ in range(300)],
        [np.asarray(Image.open(path).convert("L")) for path in sorted(photos.glob("*.webp"))[::2]],
    )


def cheques(folder: Path) -> list[Scan]:
    labels = json.loads((folder / "train.coco.json").read_text())
    scans = []
    for picture in labels["images"]:
        rows = [row for row in labels["annotations"] if row["image_id"] == picture["id"]]
        if len(rows) == 1:  # The one such string shows three digits.
            continue
        rows.sort(key=lambda row: row["bbox"][0])
        boxes = np.array([row["bbox"] for row in rows], float)
        boxes[:, 2:] += boxes[:, :2]
        grey = np.asarray(Image.open(folder / "train" / picture["file_name"]).convert("L"))
        darkest, paper = np.percentile(grey, [1, 60])
        ink = ((paper - grey) / (paper - darkest)).astype(np.float32)
        scans.append(Scan(ink, boxes, [row["category_id"] for row in rows]))
    return scans


def font_files(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*.[ot]tf") if not path.is_symlink())
    return [path for path in paths if not any(word in path.name for word in _NOT_TEXT)]


def _trimmed(ink: Ink, middle: float | None = None, advance: float | None = None) -> Glyph:
    rows, columns = np.nonzero(ink > 0.3 * ink.max())
    top, bottom, left, right = rows.min(), rows.max() + 1, columns.min(), columns.max() + 1
    return Glyph(
        np.pad(ink, 2)[top : bottom + 4, left : right + 4].astype(np.float32),
        0.0 if middle is None else float((top + bottom) / 2 - middle),
        0.0 if advance is None else float(advance - (right - left)) / 2,
    )


def _resized(ink: Ink, scale: float) -> Ink:
    size = [max(1, round(side * scale)) for side in ink.shape[::-1]]
    return np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BICUBIC)).clip(0, 1)


def _cut_outs(scans: list[Scan]) -> Alphabet:
    alphabet = defaultdict(list)
    for scan in scans:
        for box, digit in zip(scan.boxes.round().astype(int).clip(0), scan.digits, strict=True):
            ink = scan.ink[box[1] : box[3], box[0] : box[2]]
            # The pieces of neighbours that reach into the box are small, or lie at its sides.
            pieces, count = ndimage.label(ndimage.gaussian_filter(ink, 0.6) > 0.33, np.ones((3, 3)))
            inside = np.bincount(pieces[:, 2:-2].ravel(), minlength=count + 1)[1:]
            own = np.isin(pieces, 1 + np.flatnonzero(inside >= 0.2 * inside.max()))
            ink = ink.clip(0, 1) * ndimage.binary_dilation(own, iterations=2)
            alphabet[str(digit)].append(_trimmed(_resized(ink, UNIT / max(len(ink), 18))))
    return dict(alphabet)


def _pen(width: float, rng: np.random.Generator) -> Alphabet:
    return {
        name: [
            _trimmed(strokes.draw(forms[index % len(forms)], UNIT, width, rng), UNIT)
            for index in range(600 if name.isdigit() else 40)
        ]
        for name, forms in strokes.FORMS.items()
    }


def _postal(path: Path, rng: np.random.Generator) -> list[Alphabet]:
    """USPS digits as scanned, and as a thin pen would have drawn them."""
    bold, thin = defaultdict(list), defaultdict(list)
    for row in np.loadtxt(path, np.float32):
        ink = _resized(np.pad(row[1:].reshape(16, 16) / 2 + 0.5, 1), UNIT / 16)
        bold[str(int(row[0]))].append(_trimmed((1.6 * ink - rng.uniform(0.1, 0.6)).clip(0, 1)))
        ridge = ndimage.gaussian_filter(skeletonize(ink > 0.55) * 1.0, rng.uniform(0.7, 1.2))
        thin[str(int(row[0]))].append(_trimmed((4.5 * ridge - 0.4).clip(0, 1)))
    return [dict(bold), dict(thin)]


def _font(path: Path) -> Alphabet | None:
    known = TTFont(path, lazy=True).getBestCmap() or {}
    if not all(ord(digit) in known for digit in string.digits):
        return None
    _, top, _, bottom = ImageFont.truetype(path, 100).getbbox("8", anchor="ls")
    font = ImageFont.truetype(path, 100 * UNIT / (bottom - top))
    alphabet = {}
    # A seven-segment display's letters are digits in all but name.
    for character in string.digits + ".-:" if "DSEG" in path.name else CHARACTERS:
        sheet = Image.new("L", (3 * UNIT, 3 * UNIT))
        ImageDraw.Draw(sheet).text((UNIT // 2, 2 * UNIT), character, 255, font, anchor="ls")
        if ord(character) in known and sheet.getbbox():
            ink = np.asarray(sheet, np.float32) / 255
            alphabet[character] = [_trimmed(ink, 1.5 * UNIT, font.getlength(character))]
    return alphabet


def _paper(rng: np.random.Generator) -> Ink:
    """Wavy security lines, dots, squares or grain, of mean 0 and spread 1."""
    y, x = np.mgrid[:128, :256].astype(np.float32)

    def lines(period: float, angle: float) -> Ink:
        wave = rng.uniform(0, 5) * np.sin(x / rng.uniform(6, 40) + y / rng.uniform(10, 80))
        phase = (y * np.cos(angle) + x * np.sin(angle) + wave) * (2 * np.pi / period)
        return ((1 + np.sin(phase)) / 2) ** max(1, period * rng.uniform(0.2, 0.8))

    period, angle = np.exp(rng.uniform(0.9, 2.1)), rng.normal(0, 0.3)
    match rng.integers(6):
        case 0 | 1 | 2:
            pattern = lines(period, angle)
        case 3:
            pattern = lines(period, angle) + lines(period, angle + rng.uniform(0.4, 1.6))
        case 4:
            pattern = np.sin(x * 6 / period).clip(0) * np.sin(y * 6 / period).clip(0)
            pattern *= rng.choice([-1, 1])
        case _:
            pattern = ndimage.gaussian_filter(rng.normal(size=x.shape), rng.uniform(0.4, 3, 2))
    return ((pattern - pattern.mean()) / pattern.std()).astype(np.float32)

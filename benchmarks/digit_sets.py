"""Pictures of digits with their true text, for the digit benchmark."""

import csv
import gzip
import io
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

Samples = list[tuple[Image.Image, str]]
_SENTENCES = (
    "Please keep this slip for your records",
    "Total amount payable to the bearer",
    "NO GOODS SOLD ON CREDIT",
    "Signed and delivered in good order",
    "Invoice",
)


def cheques(folder: Path, split: str) -> Samples:
    with (folder / f"{split}.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [(Image.open(folder / split / row["file"]).convert("L"), row["digits"]) for row in rows]


def mnist(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    pixels, labels = (
        np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=offset)
        for name, offset in (("t10k-images-idx3-ubyte.gz", 16), ("t10k-labels-idx1-ubyte.gz", 8))
    )
    return pixels.reshape(-1, 28, 28), labels


def usps(path: Path) -> tuple[np.ndarray, np.ndarray]:
    rows = np.loadtxt(path)
    return ((rows[:, 1:] + 1) * 127.5).astype(np.uint8).reshape(-1, 16, 16), rows[:, 0].astype(int)


def singles(pixels: np.ndarray, labels: np.ndarray) -> Samples:
    return [(Image.fromarray(one), str(label)) for one, label in zip(pixels, labels, strict=True)]


def strings(pixels: np.ndarray, labels: np.ndarray, count: int) -> Samples:
    """Five single digits in a row, dark on white; about one pair in four touches."""
    rng, samples = np.random.default_rng(0), []
    for _ in range(count):
        chosen, sheet, x = rng.integers(len(labels), size=5), np.zeros((48, 180), np.uint8), 10
        for glyph in pixels[chosen]:
            columns = np.flatnonzero(glyph.max(axis=0) > 64)
            glyph, y = glyph[:, columns[0] : columns[-1] + 1], rng.integers(8, 13)
            place = sheet[y : y + glyph.shape[0], x : x + glyph.shape[1]]
            np.maximum(place, glyph, out=place)
            x += glyph.shape[1] + rng.integers(-1, 7)
        samples.append((Image.fromarray(255 - sheet), "".join(map(str, labels[chosen]))))
    return samples


def number(random: Random) -> str:
    return "".join(random.choices("0123456789", k=random.randint(1, 10)))


def punctuated(random: Random) -> str:
    """An amount, a date or a time."""
    amount, pick = 10 ** random.uniform(0, 5), random.randint
    day = f"{pick(1, 28):02}/{pick(1, 12):02}/{pick(1950, 2050)}"
    time = f"{pick(0, 23)}:{pick(0, 59):02}"
    return random.choice([f"{amount:,.2f}", f"-{amount:.1f}", day, day.replace("/", "-"), time])


def sentence(random: Random) -> str:
    return random.choice(_SENTENCES)


def printed(fonts: Path, count: int, compose: Callable[[Random], str] = number) -> Samples:
    """In type of 14 to 90 pixels; a typeface a folder."""
    random, samples = Random(0), []
    families = [sorted(folder.rglob("*.[ot]tf")) for folder in sorted(fonts.iterdir())]
    while len(samples) < count:
        path = random.choice(random.choice(families))
        if path.stem.startswith(("D050", "StandardSymbols")) or not path.exists():  # no text
            continue
        font = ImageFont.truetype(path, round(14 * 6.4 ** random.random()))
        text = compose(random)
        _, _, right, bottom = font.getbbox(text)
        sheet = Image.new("L", (right, bottom), 255)
        ImageDraw.Draw(sheet).text((0, 0), text, 0, font)
        samples.append((ImageOps.expand(sheet, font.size // 2, 255), text))
    return samples


def page(size: tuple[int, int], rows: int) -> Samples:
    """A statement: a word and two numbers a row, in Pillow's own typeface."""
    random, sheet, lines = Random(0), Image.new("L", size, 255), []
    pitch = size[1] / (rows + 2)
    font, pen = ImageFont.load_default(round(pitch / 2)), ImageDraw.Draw(sheet)
    for row in range(rows):
        lines.append([random.choice(["Rent", "Water", "Fares"]), number(random), number(random)])
        for share, cell in zip((0.08, 0.3, 0.65), lines[-1], strict=True):
            pen.text((share * size[0], (row + 1) * pitch), cell, 0, font)
    return [(sheet, "\n".join(map(" ".join, lines)))]


def photographed(samples: Samples) -> Samples:
    """Tilted by up to 8 degrees on a wide sheet, unevenly lit, noisy, and half of them inverted."""
    rng, spoiled = np.random.default_rng(0), []
    for index, (image, text) in enumerate(samples):
        paper = int(np.median(image))
        sheet = ImageOps.expand(image, tuple(rng.integers(20, 200, 4).tolist()), paper)
        sheet = sheet.rotate(rng.uniform(-8, 8), Image.Resampling.BICUBIC, True, fillcolor=paper)
        grey = np.asarray(sheet.filter(ImageFilter.GaussianBlur(0.5)), np.float32)
        grey = (255 - grey if index % 2 else grey) * 0.8 + 25
        grey *= np.linspace(*rng.permutation([0.45, 1]), sheet.width)
        grey += rng.normal(0, 3, grey.shape)
        Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG")
        spoiled.append((Image.open(file).convert("L"), text))
    return spoiled

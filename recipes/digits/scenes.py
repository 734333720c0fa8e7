"""Painting lines of writing on paper, as strips for the reader and tiles for the finder."""

import math
import re
import string
from pydoc_data.topics import topics
from typing import NamedTuple

import numpy as np
from material import UNIT, Alphabet, Glyph, Ink
from numpy.typing import NDArray
from paper import Paper
from stamping import stamp

from keeneye.recognition.digits.inputs import DIGIT_HEIGHT, SIGNS, STRIP_HEIGHT, Grey

STRIP_WIDTH = 128
TILE = (64, 128)
LETTER = 10
_REPEATS = {"0": 0.3, "1": 0.25}
_WORDS = sorted(set(re.findall("[a-z]{2,9}", " ".join(topics.values()))))
_SHORT_WORDS = re.findall(r"\w+", "a I of to in is on so No no or go do by at the and all off too")
_LOOKALIKE_WORDS = [word for word in _WORDS if re.search("oo|ll|li|il|lo|ol|so|go|bo|io|z", word)]
# These cannot be taken for digits, so they may stand among them.
_PLAIN_LETTERS = "ACEFHKMNPRTUVWXYacdehkmnprtuvwxy"


class Line(NamedTuple):
    boxes: NDArray[np.float64]
    """Left, top, right, bottom, class and sign (-1 if unknown) of each digit and letter."""
    x: float
    y: float
    slope: float
    height: float


def _sign(before: str) -> str:
    """The sign of a digit that follows this text: a separator, a minus, a break or nothing."""
    if not before or before[-1].isdigit():
        return ""
    joins = before[-2:-1].isdigit() and before[-1] in SIGNS
    leads = before[-2:-1] in ("", " ") and before[-1] in "-."
    return before[-1] if joins or leads else " "


class Painter(Paper):
    def strip(self) -> tuple[Grey, NDArray[np.float64]]:
        """A line as the finder might hand it over, and its boxes."""
        ink = np.zeros((STRIP_HEIGHT, STRIP_WIDTH), np.float32)
        nothing = np.empty((0, 6))
        if self.chance(0.09):
            return self.distraction(ink.shape), nothing
        if self.chance(0.03):  # What the finder's mistakes show: parts of larger digits, or paper.
            if self.chance(0.6):
                self._line(ink, -10, self.uniform(0, 32), 0, self.uniform(50, 90))
            return self.on_paper(ink, nothing), nothing
        height = DIGIT_HEIGHT * math.exp(self.uniform(-0.17, 0.13) + self.gauss(0, 0.06))
        slope, x = self.gauss(0, 0.03), self.uniform(-6, 30)
        y = STRIP_HEIGHT / 2 + self.gauss(0, 1.3) - slope * (STRIP_WIDTH / 2 - x)
        line = self._line(ink, x, y, slope, height)
        for side in (-1, 1):
            if self.chance(0.1):
                self._line(
                    ink, x, y + side * height * self.uniform(1.25, 1.6), slope, height, False
                )
        grey = self.on_paper(ink, line.boxes)
        return (255 - grey, nothing) if self.chance(0.015) else (grey, line.boxes)

    def tile(self) -> tuple[Grey, list[Line]]:
        """A piece of a page, dark on light."""
        if self.chance(0.24):
            return self.distraction(TILE), []
        ink = np.zeros(TILE, np.float32)
        low, high = (8, 25) if self.chance(0.8) else self.choice([(4, 7), (28, 80), (28, 80)])
        height = low * (high / low) ** self.random.random()
        slope = self.gauss(0, self.choice([0.02, 0.07, 0.16]))
        count = self.choice([0, 1, 1, 1, 1, 1, 2, 2, 3, 4])
        pitch = height * self.uniform(1.35, 2.6)
        first = 32 + self.uniform(-16, 16) - pitch * (count - 1) / 2
        lines = []
        for row in range(count):
            x = self.uniform(-15, 60)
            y = first + row * pitch + slope * (x - 64)
            lines.append(self._line(ink, x, y, slope, height, count == 1))
        boxes = np.concatenate([np.empty((0, 6)), *(line.boxes for line in lines)])
        return self.on_paper(ink, boxes), [line for line in lines if len(line.boxes)]

    def _line(
        self, ink: Ink, x: float, y: float, slope: float, height: float, may_be_scan: bool = True
    ) -> Line:
        material, draw = self.material, self.random.random()
        if self.chance(0.2 if ink.shape == TILE else 0.06):  # a digit by itself
            fonts = self.choice(material.families)
            alphabet = self.choice(
                self.choice([material.postal, material.postal[:1], material.pens, fonts])
            )
            name = self.choice(string.digits)
            boxes = self._write(
                ink, x + 10, y, slope, height, [(name, self.choice(alphabet[name]))], True
            )
        elif draw < 0.17 and may_be_scan:
            boxes = self._scan(ink, x, y, slope, height)
        elif draw < 0.65:
            pen = self.choice(material.pens)
            bold, thin = material.postal
            sources = self.choice(
                [[pen], [pen], [bold], [thin, pen], [material.cut_outs]]
                + [[material.cut_outs, material.cut_outs, pen, thin]] * 2
            )
            start, amount = x, self._amount(sources, pen)
            if ink.shape != TILE and self.chance(0.12):  # a form's printed label
                font, word = self.choice(self.choice(material.families)), self.choice(_WORDS)
                label = [(name, font[name][0]) for name in word[:3].title() if name in font]
                size, gap = height * self.uniform(0.5, 1), height * self.uniform(0.4, 1.5)
                letters = self._write(ink, x - 10, y, slope, size, label, False)
                start = letters[:, 2].max(initial=x) + gap
            boxes = self._write(ink, start, y + slope * (start - x), slope, height, amount, True)
        else:
            font = self.choice(self.choice(material.families))
            boxes = self._write(ink, x, y, slope, height, self._text(font), self.chance(0.12))
        digits = boxes[boxes[:, 4] < LETTER]
        if len(digits) > 2 and digits[:, 1].min() > 0 and digits[:, 3].max() < len(ink):
            height = math.sqrt(height * np.median(digits[:, 3] - digits[:, 1]))
        return Line(boxes, x, y, slope, height)

    def _amount(self, sources: list[Alphabet], pen: Alphabet) -> list[tuple[str, Glyph | None]]:
        names: list[str] = []
        for _ in range(self.choice([1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9])):
            if names and self.chance(0.1):
                names.append(self.choice("....,,- "))
            repeats = names and names[-1].isdigit() and self.chance(_REPEATS.get(names[-1], 0.06))
            if repeats and self.chance(0.35 if names[-1] == "0" else 0.05):
                names += ["joins", names[-1]]
            else:
                names.append(names[-1] if repeats else self.choice(string.digits))
        names += self.choice(["", "", "", ".", ".", "-", ".-", "=", ",", ".--"])
        alphabets = [self.choice(sources) if name.isdigit() else pen for name in names]
        return [
            (name, self.choice(alphabet[name]) if name != " " else None)
            for name, alphabet in zip(names, alphabets, strict=True)
        ]

    def _text(self, font: Alphabet) -> list[tuple[str, Glyph | None]]:
        wordiness, tokens = self.choice([0, 0.2, 0.5, 0.7, 1]), []
        for _ in range(self.choice([1, 2, 4, 4])):
            if self.chance(wordiness):
                word = self.choice(self.choice([_SHORT_WORDS, _LOOKALIKE_WORDS, _WORDS, _WORDS]))
                if self.chance(0.2):
                    place = self.random.randint(1, len(word))
                    word = word[:place] + self.choice(["oo", "oo", "o", "ll"]) + word[place:]
                token = self.choice([word, word, word.title(), word.upper(), word.upper()])
                token += self.choice(":.,?)") if self.chance(0.2) else ""
            else:
                token = self.choice("$#(+*---.") if self.chance(0.15) else ""
                for _ in range(self.random.randint(1, 8)):
                    repeats = token[-1:].isdigit() and self.chance(0.15)
                    token += token[-1] if repeats else self.choice(string.digits)
                    if self.chance(0.13):
                        token += self.choice("..,,--//:%)=" + self.choice(_PLAIN_LETTERS) * 3)
            tokens.append(token)
        text = "" if tokens == ["I"] else " ".join(tokens)
        return [(name, font[name][0] if name in font else None) for name in text]

    def _write(
        self,
        ink: Ink,
        x: float,
        y: float,
        slope: float,
        height: float,
        glyphs: list[tuple[str, Glyph | None]],
        by_hand: bool,
    ) -> NDArray[np.float64]:
        gauss, scale = self.gauss, height / UNIT
        unrest = self.uniform(0.4, 1.3) if by_hand else 0
        slant = gauss(0.12, 0.2) if by_hand else gauss(0, 0.04)
        stretch = math.exp(gauss(0, 0.17 if by_hand else 0.12))
        if by_hand:
            gap = self.choice([-1, 1, 3, 5, 8, 13]) + gauss(0, 1)
        else:
            gap = self.choice([0, 0, 0, 0, self.uniform(-2, 3), self.uniform(0, 20)])
        small_zeros = self.uniform(0.5, 0.9) if by_hand and self.chance(0.35) else 1
        weight = self.choice([1, 1, self.uniform(1, 2)])
        boxes, start, before = [], x, ""
        for name, glyph in glyphs:
            sign, before = _sign(before), before + ("" if name == "joins" else name)
            if glyph is None:
                x += height * self.uniform(0.28, 0.8) + scale * max(gap, 0)
                continue
            size = scale * math.exp(gauss(0, 0.11 * unrest)) * (small_zeros if name == "0" else 1)
            wide = size * stretch * math.exp(gauss(0, 0.12 * unrest))
            drop = glyph.drop * scale + gauss(0, 0.06 * unrest * height)
            room = glyph.bearing * wide + scale * (gap + gauss(0, 2 * unrest)) / 2
            half = max(room + (glyph.ink.shape[1] - 4) * wide / 2, 0.14 * height)
            if name == "joins":
                half, wide, size = 0.05 * height, 0.7 * wide, size * small_zeros
            x += half
            if x - half > ink.shape[1]:
                break
            turn, lean = slope + gauss(0, 0.07 * unrest), slant + gauss(0, 0.08 * unrest)
            matrix = (wide, -(lean + turn) * size, turn * wide, size)
            centre = (x - slant * drop, y + slope * (x - start) + drop)
            gain = weight * (1 - abs(gauss(0, 0.15 * unrest)))
            box = stamp(ink, glyph.ink, centre, matrix, self._waves(1.1 * unrest), gain, 0.0)
            x += half
            if len(name) == 1 and name.isalnum() and box[2] > box[0]:
                is_unclear = box[0] < 0.7 * height or (by_hand and sign == " ")
                label = int(name) if name.isdigit() else LETTER
                boxes.append((*box, label, -1 if is_unclear else SIGNS.index(sign)))
        return np.array(boxes, float).reshape(-1, 6)

    def _scan(
        self, ink: Ink, x: float, y: float, slope: float, height: float
    ) -> NDArray[np.float64]:
        scan = self.choice(self.material.scans)
        middle = np.array(scan.ink.shape[::-1]) / 2
        centres = (scan.boxes[:, :2] + scan.boxes[:, 2:]) / 2 - middle
        sides = scan.boxes[:, 2:] - scan.boxes[:, :2]
        size = height / np.median(sides[:, 1])
        wide = size * math.exp(self.gauss(0, 0.15))
        tilt = slope - 0.6 * np.polyfit(*centres.T, 1)[0] * size / wide
        matrix = np.array([[wide, -(self.gauss(0, 0.15) + tilt) * size], [tilt * wide, size]])
        centres = centres @ matrix.T
        left = centres[:, 0].min() - 0.4 * height - x
        shift = np.array(
            [-left, y + slope * (centres[:, 0].mean() - left - x) - centres[:, 1].mean()]
        )
        waves = self._waves(self.uniform(0, 1.6))
        stamp(ink, scan.ink, tuple(shift), tuple(matrix.ravel()), waves, 1.0, -1.0)
        centres, half = centres + shift, sides * (wide, size) / 2
        return np.column_stack([centres - half, centres + half, scan.digits, [-1] * len(half)])

    def _waves(self, size: float) -> tuple[float, ...]:
        """Height, frequency and phase of four waves that bend a glyph."""
        if not size:
            return (0.0,) * 12
        draw = self.random.random
        waves = ((size * 1.4 * draw(), 0.08 + 0.16 * draw(), 6.3 * draw()) for _ in range(4))
        return tuple(value for wave in waves for value in wave)

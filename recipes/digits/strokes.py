"""Digits and marks as a pen draws them: splines through points that differ every time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import compiled

# A point is its x and y on a grid from 0 to 9, y downwards. The pen turns sharply at a comma,
# and is lifted at a semicolon. The forms are those of several countries' schools.
FORMS = {
    "0": [
        "50 12 06 38 59 87 93 50",
        "60 22 05 28 59 87 93 61 31",
        "40 13 07 39 77 93 71",
        "61 30 03 07 49 87 93 60 32 24",
        "21 05 18 49 87 93 60 21 02",
        "70 22 06 29 68 94 71 41 52 91",
        "32 05 18 59 96 82 40 11",
        "50 13 07 29 67 93 80 40",
    ],
    "1": [
        "50 55 59",
        "50 45 49",
        "60 55 39",
        "23 42 60,65 69",
        "05 33 60,65 69",
        "08 34 60,65 79",
        "09 35 50,65 89",
        "06 25 52 70,55 49",
        "22 50,59;19 89",
        "14 60,55 49;19 88",
        "31 50,55 59",
    ],
    "2": [
        "12 30 70 82 56 09,59 99",
        "12 40 71 74 48 19 08 27 58 99",
        "11 50 72 46 19,48 98",
        "10 50 80,45 09,59 99",
        "23 11 40 72 56 29 08 26 58 79 97",
        "21 50 61 35 08 29 68 98",
        "02 30 61 54 18,37 69 98",
        "33 12 30 70 83 46 19,58 89",
    ],
    "3": [
        "11 40 71 63 34,74 96 78 39 08",
        "10 50 80,34,74 86 68 39 08",
        "21 50 81 63 44,75 77 49 19",
        "11 50 72 34 24 54 86 78 39 17",
        "20 60 71 33,64 87 59 09",
        "02 30 61 44,75 88 59 28",
        "20 70 62 44 65 77 49 08",
    ],
    "4": [
        "20 13 05,55 95;70 75 79",
        "60 33 06,56 96;60 65 69",
        "69 65 60,33 06,56 96",
        "20 03 15 45 73,80,75 69",
        "40 23 06,46 85;73 66 69",
        "30 13 05 35 74,72,66 69",
        "10 14,54 84;80 85 89",
        "50 23 06 36 75 83 73 66 69",
        "40 14 07,36 65,64,67 79",
        "50 24 06,56 96;64 57 59",
    ],
    "5": [
        "80 50 20,14,43 74 86 68 39 08",
        "20 14,53 85 78 39 08;20 60 90",
        "30 23 54 76 58 29 07;31 60 90",
        "90 50 21 23 55 77 49 08",
        "90 60 31 34 47 39 07",
        "06 18 29,35 31,60 90",
        "05 17 29,34 41 60 90",
        "31 35 47 29 08;31 61 90",
        "20 23 65 77 49 18;41 70 90",
        "80 30,24 54 77 59 19",
        "07 29 48 45 32,61 90",
    ],
    "6": [
        "70 31 05 18 49 88 85 54 16",
        "60 23 07 39 78 86 55 37 39",
        "50 13 07 39 87 75 46 28",
        "81 60 22 06 29 69 86 64 25 17",
        "40 14 18 49 87 85 56 49",
        "70 33 17 29 68 76 46 07",
    ],
    "7": [
        "00 50 90,65 39",
        "10 50 80,65 49;25 55 95",
        "12 10,50 80,64 49",
        "11 40 70,65 59;15 55 94",
        "02 20 41 80,55 39;25 85",
        "01 40 71 65 49;26 55 94",
        "10 50 81 75 69",
        "13 11,50 80,65 59;35 95",
        "10 40 70,65 49,36 25 55 94",
    ],
    "8": [
        "71 40 11 23 66 78 49 18 26 63 81",
        "44 12 40 72 44;44 17 49 87 44",
        "80 40 21 44 67 49 18 36 63 90",
        "60 21 34 66 59 19 17 54 82 60",
        "30 12 44 77 59 28 45 72 70",
        "54 22 40 71 54 17 39 78 65 34",
        "61 30 12 55 68 39 17 44 91",
    ],
    "9": [
        "81 50 11 13 44 73 81,85 79",
        "81 40 11 14 54 81,85 78 49 18",
        "70 31 03 25 53 80,65 49",
        "73 44 13 21 60 82 75 49",
        "64 34 12 40 71 74 67 39 08",
        "82 60 21 03 34 82,76 79",
        "44 12 30 70 92 64 44,47 39",
        "71 40 12 24 53 71,76 59 29 17",
        "34 13 21 60 81 63 46 39",
        "80 40 12 34 73,81,66 69 88",
    ],
    ".": ["48 49", "38 59", "48 58 49"],
    ",": ["57 59 39", "66 39"],
    "-": ["05 55 95", "08 58 97", "07 46 96", "09 59 99"],
    "=": ["14 74;16 76", "12 72;14 74", "27 77;29 79"],
    "joins": ["01 52 90", "00 51 91", "08 55 91"],
}


def draw(form: str, height: int, pen: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """Ink from 0 to 1 on a square of twice `height`, the grid filling its middle."""
    sloppiness = rng.uniform(0.15, 0.5)
    moves = rng.normal(0, sloppiness, (10, 10, 2))
    width = rng.uniform(0.5, 0.95)
    bend = rng.normal(0, 0.22, 2)
    ink = np.zeros((2 * height, 2 * height), np.float32)
    for stroke in form.split(";"):
        shift = rng.normal(0, 0.6 * sloppiness, 2)
        last: list[str] = []
        for piece in stroke.split(","):
            names = last + piece.split()
            last = names[-1:]
            points = np.array([moves[int(x), int(y)] + (int(x), int(y)) for x, y in names])
            path = (_spline(points) + shift) / 9 - 0.5
            path += bend * (0.25 - path**2)
            _trace(ink, height * (1 + path * (width, 1)), pen * rng.uniform(0.85, 1.15))
    return ink


def _spline(points: Sequence[Sequence[float]] | NDArray[np.float64]) -> NDArray[np.float64]:
    """A Catmull-Rom curve through the points."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    windows = np.lib.stride_tricks.sliding_window_view(padded, 4, axis=0)
    return (windows @ _BASIS).swapaxes(1, 2).reshape(-1, 2)


_BASIS = (
    np.vander(np.linspace(0, 1, 6), 4)
    @ np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]])
).T / 2


@compiled
def _trace(ink: NDArray[np.float32], path: NDArray[np.float64], pen: float) -> None:
    reach = pen / 2 + 1
    for step in range(len(path) - 1):
        (x1, y1), (x2, y2) = path[step], path[step + 1]
        length = (x2 - x1) ** 2 + (y2 - y1) ** 2 + 1e-9
        left, right = int(min(x1, x2) - reach), int(max(x1, x2) + reach + 1)
        top, bottom = int(min(y1, y2) - reach), int(max(y1, y2) + reach + 1)
        for y in range(max(0, top), min(len(ink), bottom)):
            for x in range(max(0, left), min(len(ink), right)):
                along = min(1, max(0, ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / length))
                distance = np.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y)
                ink[y, x] = max(ink[y, x], min(1, pen / 2 + 0.5 - distance))

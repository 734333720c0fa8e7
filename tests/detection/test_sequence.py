from dataclasses import dataclass

import numpy as np
import pytest
from samples import boxes, portrait

from keeneye.detection.sequence import follow


@dataclass
class Frame:
    time: float
    pixels: np.ndarray

    def rgb(self):
        return self.pixels


class SquareFinder:
    """Finds the white square, and counts its scans."""

    threshold = 0.5
    scans = 0

    def __call__(self, rgb):
        self.scans += 1
        return self.locate(rgb)

    def locate(self, rgb):
        y, x = np.nonzero(rgb[..., 0] == 255)
        return boxes([x.min(), y.min(), x.max() + 1, y.max() + 1]) if len(x) else boxes()

    def verify(self, rgb, xyxy):
        return self.locate(rgb) or boxes(*xyxy, confidence=0)


@pytest.mark.parametrize("threads", [1, 3])
def test_verifying_between_scans_misses_no_frame(threads):
    pixels = np.zeros((62, 40, 120, 3), np.uint8)
    visible = [*range(5, 29), *range(30, 50)]
    for index in visible:
        pixels[index, 10:30, index : index + 20] = 255
    finder = SquareFinder()
    frames = (Frame(index / 25, frame) for index, frame in enumerate(pixels))
    results = [found for _, found, _ in follow(frames, finder, 3, threads)]
    assert len(results) == 62
    assert [found.xyxy[0, 0] for found in results if found] == visible
    assert {found.track_id[0] for found in results if found} == {1}
    assert finder.scans < 30


def test_turned_searches_are_skipped_only_while_they_find_nothing_more():
    pixels = np.zeros((60, 40, 120, 3), np.uint8)
    pixels[20:33, 10:30, 10:30] = 255
    every_way = SquareFinder()
    frames = (Frame(index / 25, frame) for index, frame in enumerate(pixels))
    results = follow(frames, every_way, 6, upright=lambda rgb: boxes())
    assert [index for index, (_, found, _) in enumerate(results) if found] == list(range(20, 33))
    assert every_way.scans == 11 + 15


def test_a_cut_is_seen_but_not_a_flash_or_a_pan():
    scene = np.asarray(portrait(128)) // 2
    shots = [
        scene,
        scene + 90,
        scene,
        np.roll(scene, 6, axis=1),
        250 - 2 * scene[::-1].clip(0, 125),
    ]
    frames = [Frame(index / 25, shot) for index, shot in enumerate(shots)]
    assert [cut for _, _, cut in follow(frames, SquareFinder())] == [False] * 4 + [True]

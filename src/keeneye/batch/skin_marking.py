"""Marking the skin in many pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.inputs import Failure, Inputs, Item, Location
from keeneye.batch.running import Progress, Workers, run
from keeneye.color import SkinModel, compensate_lighting, skin_mask, skin_probability
from keeneye.color.adaptive import usable_faces
from keeneye.color.pictures import visible_colours
from keeneye.color.skin import check_method
from keeneye.color.spaces import Floats
from keeneye.editing.skin_views import map_sheet, overlay
from keeneye.errors import MediaError, OutputError
from keeneye.media.formats import is_video
from keeneye.media.page import Page
from keeneye.media.pictures import open_picture
from keeneye.media.pixels import RGB
from keeneye.media.reading import read_pages
from keeneye.media.writing import write_pages

VIEWS = {"mask": ("PNG", ".png"), "overlay": ("JPEG", ".jpg"), "maps": ("JPEG", ".jpg")}


class SkinReport(NamedTuple):
    source: str
    frame: int | None
    """The page or frame, of a file that has several."""
    width: int
    height: int
    skin_share: float
    method: str
    """The one used: "network" where "adaptive" had no face to learn from."""
    outputs: list[str]


def mark_all(
    inputs: Inputs,
    output: Location,
    views: tuple[str, ...],
    method: str,
    model: SkinModel | None,
    compensate: bool,
    workers: Workers,
) -> Iterator[SkinReport | Failure]:
    check_method(method, model)
    guard = Guard(inputs, output, may_be_file=False, resume=False)
    # Outputs are named after their source, so they may go beside it, unless they are inputs too.
    endings = tuple(f"_{view}{VIEWS[view][1]}" for view in views)
    protected = frozenset(p for p in inputs.real_paths() if p.name.lower().endswith(endings))
    job = _Mark(views, method, model, compensate, guard.destination, protected)
    yield from run(job, guard.items(beside_inputs=True), workers)
    guard.tidy()


@dataclass(frozen=True)
class _Mark:
    views: tuple[str, ...]
    method: str
    model: SkinModel | None
    compensate: bool
    destination: Destination
    protected: frozenset[Path]

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[SkinReport]:
        if is_video(item.path):
            raise MediaError(f"{item.source}: is a video, and skin is marked in pictures only")
        picture, base = open_picture(item.path, item.source), self.destination.target(item)
        for index, page in enumerate(read_pages(picture)):
            place = f"_frame{index:06}" if picture.paged else ""
            targets = [base.with_name(f"{base.name}{place}_{v}{VIEWS[v][1]}") for v in self.views]
            for target in targets:
                if self.protected and target.resolve() in self.protected:
                    raise OutputError(f"{target} would replace an input")
            rgb = visible_colours(page, item.source)
            share, method = self._mark(rgb, targets, threads)
            frame, outputs = index if picture.paged else None, list(map(str, targets))
            yield SkinReport(item.source, frame, page.width, page.height, share, method, outputs)

    def _mark(self, rgb: RGB, targets: list[Path], threads: int) -> tuple[float, str]:
        seen = compensate_lighting(rgb) if self.compensate else rgb
        faces = np.empty((0, 4), np.float32)
        if self.method == "adaptive" or "maps" in self.views:
            faces = _faces(seen, threads)
        method = "network" if self.method == "adaptive" and not len(faces) else self.method
        given = faces if method == "adaptive" else None
        mask = skin_mask(seen, method, faces=given, model=self.model)
        for view, target in zip(self.views, targets, strict=True):
            if view == "mask":
                page = Page(mask[..., None] * np.uint8(255), "L")
            elif view == "overlay":
                page = Page(overlay(rgb, mask), "RGB")
            else:
                chance = skin_probability(seen, method, faces=given, model=self.model)
                page = Page(map_sheet(seen, chance, faces), "RGB")
            write_pages([page], target, VIEWS[view][0])
        return round(np.count_nonzero(mask) / mask.size, 6), method


def _faces(rgb: RGB, threads: int) -> Floats:
    from keeneye.detection.query import Query  # The fixed methods need no onnxruntime.

    # A face too small to show its colour is not worth the search.
    return usable_faces(rgb, Query(min_size="2%").detector(threads)(rgb).xyxy)

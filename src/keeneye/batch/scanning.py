"""Looking through one file of any kind: a picture, pages, an animation or a video."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from keeneye.batch.findings import Finding, ReviewedFile
from keeneye.batch.inputs import Item
from keeneye.batch.running import Progress, ignore_progress
from keeneye.detection.query import Query
from keeneye.extras import require
from keeneye.media.formats import is_video
from keeneye.media.page import Page
from keeneye.media.pictures import decoded_from, open_picture
from keeneye.media.pixels import RGB
from keeneye.media.span import Span

if TYPE_CHECKING:
    from keeneye.media.video import Frame, Video

# Browsers show a frame that has no duration for about this long.
_DEFAULT_MILLISECONDS = 100
# Redaction scans every frame upright, but the other three ways only this often unless that pays.
_TURN_EVERY = 6


@dataclass(frozen=True)
class _AnimationFrame:
    index: int
    time: float
    page: Page

    @property
    def size(self) -> tuple[int, int]:
        return self.page.width, self.page.height

    def rgb(self) -> RGB:
        return self.page.rgb()


class Scan:
    """A file, and the finding for each of its pages or frames: detected, or taken from a review."""

    def __init__(
        self,
        item: Item,
        finder: Query | ReviewedFile,
        span: Span,
        threads: int,
        progress: Progress = ignore_progress,
    ) -> None:
        self._item, self._finder, self._threads, self._progress = item, finder, threads, progress
        self.video: Video | None = None
        if is_video(item.path):
            require("video", "reading video", "av")
            from keeneye.media import video

            self.video = video.Video(item.path, item.source, span, threads)
            self.moves = True
        else:
            self.picture = open_picture(item.path, item.source)
            self.moves = self.picture.paged and self.picture.format not in ("TIFF", "HEIF")

    def pages(self) -> Iterator[Page]:
        from keeneye.media.reading import read_pages

        return read_pages(self.picture)

    def findings(self, scan_every: int = 1) -> Iterator[Finding]:
        """Without the pixels, which lets a JPEG be decoded at a reduced size."""
        if self.moves:
            yield from (finding for _, finding in self.frames(scan_every))
        elif self.picture.paged:
            yield from (finding for _, finding in self.stills())
        else:
            yield self._find(self.picture, None)

    def stills(self) -> Iterator[tuple[Page, Finding]]:
        """For a file that does not move."""
        index = 0
        for index, page in enumerate(self.pages()):
            pixels = open_picture(page.rgb(), self._item.source)
            finding = self._find(pixels, index if self.picture.paged else None)
            del pixels
            yield page, finding
        self._check_review(index + 1)

    def frames(self, scan_every: int = 1) -> Iterator[tuple["Frame | _AnimationFrame", Finding]]:
        """For a file that moves."""
        frames: Iterable[Any] = self.video.frames() if self.video else self._animation()
        if isinstance(self._finder, Query):
            from keeneye.detection.sequence import follow

            query, upright = self._finder, None
            if self.video and query.cautious and query.quarter_turns:
                upright = replace(query, quarter_turns=False).detector(1)
                scan_every = _TURN_EVERY
            looks = follow(frames, query.detector(1), scan_every, self._threads, upright)
        else:
            looks = ((frame, *self._finder.at(frame.index, *frame.size)) for frame in frames)
        length = 0
        with decoded_from(self._item.source):
            for frame, found, cut in looks:
                length = frame.index + 1
                source, (width, height) = self._item.source, frame.size
                yield frame, Finding(source, width, height, found, frame.index, frame.time, cut)
                if self.video:
                    self._progress(self.video.share_done(frame))
        if self.video is None or self.video.span.end == math.inf:
            self._check_review(length)

    def _check_review(self, frames: int) -> None:
        if isinstance(self._finder, ReviewedFile):
            self._finder.check_length(frames)

    def _animation(self) -> Iterator[_AnimationFrame]:
        time = 0.0
        for index, page in enumerate(self.pages()):
            yield _AnimationFrame(index, time, page)
            time += (page.duration or _DEFAULT_MILLISECONDS) / 1000

    def _find(self, picture: Any, index: int | None) -> Finding:
        if isinstance(self._finder, Query):
            found = self._finder.detector(self._threads)(picture)
        else:
            found, _ = self._finder.at(index or 0, picture.width, picture.height)
        return Finding(self._item.source, picture.width, picture.height, found, index)

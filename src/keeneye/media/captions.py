"""The subtitles and chapters that may reach a copy: drones and dashcams log positions in them."""

import re
from fractions import Fraction
from typing import Any

from keeneye.media.video import Video

_TEXT_CODECS = ("ass", "mov_text", "subrip", "webvtt")
# Degrees in any usual notation, the words that go with them, or bytes that are no text.
_POSITION = re.compile(
    r"\d\.\d{3}|\d,\d{4}|\d\s*°\s*\d|\d\s*°\s*[NSEW]\b|\bGPS|\bG[PN](RMC|GGA)"
    r"|\b(lat|lon|lng)[a-z]*\s*[:=]|[\0-\x08\x0e-\x1f\udc80-\udcff\ufffd]",
    re.IGNORECASE,
)


def harmless_subtitles(video: Video) -> set[int]:
    """The indices of the subtitle streams that are text, and hold no position anywhere."""
    with video.opened() as (container, _):
        streams = [
            stream
            for stream in container.streams.subtitles
            if stream.cctx and stream.cctx.codec.canonical_name in _TEXT_CODECS
        ]
        harmless = {stream.index for stream in streams}
        for packet in container.demux(streams) if streams else ():
            if _POSITION.search(_text(packet)):
                harmless.discard(packet.stream.index)
        return harmless


def chapters(container: Any, start: Fraction, end: float) -> list[dict[str, Any]]:
    """Those from `start` to `end`, in seconds, counted from `start`. They keep only a title."""
    kept: list[dict[str, Any]] = []
    for chapter in container.chapters():
        tick, title = chapter["time_base"], chapter["metadata"].get("title", "")
        first, last = (
            round((min(max(chapter[edge] * tick, start), end) - start) / tick)
            for edge in ("start", "end")
        )
        if first < last:
            kept.append(
                {
                    "id": len(kept) + 1,
                    "start": first,
                    "end": last,
                    "time_base": tick,
                    "metadata": {"title": "" if _POSITION.search(title) else title},
                }
            )
    return kept


def _text(packet: Any) -> str:
    content = bytes(packet)
    if packet.stream.cctx.codec.canonical_name == "mov_text":
        # A length, the text, and then boxes that style it; dashcams append binary data instead.
        end = 2 + int.from_bytes(content[:2])
        is_styled = content[end + 4 : end + 8] in (b"styl", b"hlit", b"hclr", b"tbox", b"encd")
        content = content[2 : end if is_styled else None]
    # Styling tags hold numbers too.
    return re.sub(r"\{\\[^{}]*\}", "", content.decode(errors="replace"))

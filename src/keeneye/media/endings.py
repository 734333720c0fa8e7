"""Noticing a picture that was cut short, without the cost of decoding the sound ones."""

import os
from pathlib import Path

from keeneye.media.formats import decoding
from keeneye.media.pictures import Picture

_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}


def check_whole(picture: Picture) -> None:
    """Raise `MediaError` for a JPEG or PNG file that stops early, as after a broken download."""
    ending = _ENDINGS.get(picture.format or "")
    if ending is None or not isinstance(picture.source, Path):
        return
    with decoding(picture.name), picture.source.open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        last = file.read()
    if last != ending:
        picture.rgb(8)  # Phones append data to sound pictures, so the decoder has the last word.

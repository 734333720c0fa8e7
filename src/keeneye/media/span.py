"""A time range in a video."""

import math
from dataclasses import dataclass

from keeneye.errors import SettingError


@dataclass(frozen=True)
class Span:
    """From `start` up to, but without, `end`, in seconds after the first frame."""

    start: float = 0.0
    end: float = math.inf

    @classmethod
    def between(cls, start: float | str | None, end: float | str | None) -> "Span":
        """Each is seconds, or a text such as "1:30" or "0:01:30.5"."""
        span = cls(
            0.0 if start is None else _seconds(start), math.inf if end is None else _seconds(end)
        )
        if span.start >= span.end:
            raise SettingError(f"the end ({end}) must come after the start ({start or 0})")
        return span

    def __contains__(self, time: float) -> bool:
        return self.start <= time < self.end


def _seconds(time: float | str) -> float:
    try:
        parts = [float(part) for part in str(time).split(":")]
    except ValueError:
        parts = []
    if not (1 <= len(parts) <= 3 and all(part >= 0 for part in parts)):
        raise SettingError(f"{time!r} is not a time: give seconds (90.5) or minutes too (1:30.5)")
    return sum(part * 60.0**place for place, part in enumerate(reversed(parts)))

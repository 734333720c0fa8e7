"""Time limits. Kernels keep their state in arrays and work in slices of a few milliseconds,
between which Python looks at the clock and notices Ctrl-C.
"""

import math
import numbers
import time
import warnings
from collections.abc import Iterator
from typing import Any

from keeneye.compiling import interpreting
from keeneye.errors import KeeneyeError, SettingError

TIME_LIMIT = 60.0
FINISHED, PAUSED, FOUND = range(3)
_SLICE = 1_000_000  # steps of an inner loop


class TimeLimitError(KeeneyeError, TimeoutError):
    """The time ran out before the answer was known."""


class Clock:
    def __init__(self, limit: float | None) -> None:
        if limit is not None and not (isinstance(limit, numbers.Real) and float(limit) > 0):
            raise SettingError(f"time_limit must be seconds above 0, or None, not {limit!r}")
        self.limit = math.inf if limit is None else limit
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def expired(self) -> bool:
        return self.elapsed > self.limit

    def rewind(self, elapsed: float) -> None:
        """Discount the time since `elapsed` was read."""
        self._start = time.monotonic() - elapsed

    def slices(self, kernel: Any, *arguments: Any) -> Iterator[int]:
        """Run `kernel(steps, *arguments)` until it has finished, giving each other status.

        Interpreting and compiling are not timed, lest they leave an easy question unanswered.
        """
        while interpreting():
            before = self.elapsed
            status = kernel(_SLICE, *arguments)
            self.rewind(before)
            if status == FINISHED:
                return
            yield status
        before = self.elapsed
        kernel.native(0, *arguments)
        self.rewind(before)
        while (status := kernel.native(_SLICE, *arguments)) != FINISHED:
            yield status

    def error(self, unknown: str) -> TimeLimitError:
        return TimeLimitError(f"after {self.limit:g} s it is not known {unknown}: raise time_limit")

    def warn_unless(self, proven: bool) -> None:
        """Whoever set no limit may not think of looking at `proven`."""
        if not proven and self.limit is TIME_LIMIT:
            message = f"stopped after {TIME_LIMIT:g} s with an unproven answer: raise time_limit"
            warnings.warn(message, RuntimeWarning, stacklevel=3)

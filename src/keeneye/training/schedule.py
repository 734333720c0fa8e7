"""How far along a run is, by the clock or by the count of steps."""

import math
import threading
import time
from dataclasses import dataclass, field


@dataclass
class Schedule:
    """A run of `seconds`, which fills its time, or of `steps`, which can be repeated exactly."""

    seconds: float | None
    steps: int | None
    started: float
    """On the monotonic clock; moved back, on resuming, by the time already spent."""
    reserve: float = 0.0
    """Seconds kept for scoring and reporting after the last round."""
    caution: float = 1.0
    """Scales the learning rate; below 1 when there is earlier learning to preserve."""
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def rounds(self) -> int:
        """Between rounds, the networks are scored, their mistakes gathered and the run saved."""
        return min(60, max(2, round(0.15 * math.sqrt(self._expected_steps))))

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def progress(self, steps_done: int) -> float:
        """From 0 to 1."""
        if self.steps is not None:
            return steps_done / self.steps
        assert self.seconds is not None
        return self.elapsed / max(self.seconds - self.reserve, 1e-3)

    def end_of(self, round_: int) -> float:
        """The progress at which a round ends. Early ones are short: mistakes change fast then."""
        return math.pow(min(1, (round_ + 1) / self.rounds), 1.25)

    def deadline(self, share: float) -> float:
        """When a chore that may take this share of the whole time must end."""
        return math.inf if self.seconds is None else time.monotonic() + share * self.seconds

    def learning_rate(self, steps_done: int) -> float:
        peak = min(0.03, 0.33 / math.pow(self._expected_steps, 1 / 3))
        return self.caution * peak * max(0.01, min(1.0, 1.25 * (1 - self.progress(steps_done))))

    @property
    def _expected_steps(self) -> float:
        return self.steps or 20 * (self.seconds or 0) + 1

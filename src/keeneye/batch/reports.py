"""What became of each file that was cropped or redacted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from keeneye.batch.inputs import Failure
from keeneye.media.pixels import RGB


@dataclass(frozen=True)
class Report:
    source: str
    outputs: tuple[Path, ...] = ()
    count: int | None = None
    """Crops written, or objects covered (in a video, tracks); None if skipped or failed."""
    error: str | None = None
    tiles: tuple[tuple[RGB, str], ...] = field(default=(), repr=False, compare=False)
    """Small pictures of what was covered, with a note each, on their way to a contact sheet."""

    @property
    def status(self) -> str:
        """One of "done", "nothing found", "skipped" (done by an earlier run) and "failed"."""
        if self.count is None:
            return "failed" if self.error else "skipped"
        return "done" if self.count else "nothing found"


def as_reports(results: Iterable[Report | Failure]) -> Iterable[Report]:
    for result in results:
        yield Report(result.source, error=result.error) if isinstance(result, Failure) else result

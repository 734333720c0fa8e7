"""Running a job on each file, with the results in the order of the files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from keeneye.batch.inputs import Failure, Item
from keeneye.cpus import available_cpus
from keeneye.errors import KeeneyeError, SettingError
from keeneye.media.formats import is_video

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)
Progress = Callable[[float], None]

_LARGEST_CHUNK = 8
_CHUNK_BYTES = 200_000
_CHUNKS_A_WORKER = 4


class Job(Protocol[Result_co]):
    """The work on one file. It must pickle, and be safe to repeat."""

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterable[Result_co]: ...


def ignore_progress(_done: float) -> None:
    pass


@dataclass(frozen=True)
class Workers:
    """Who does the work: `count` local processes (by default one a core), or an executor."""

    count: int | None = None
    executor: "Executor | None" = None
    progress: Progress = ignore_progress
    """Called with the number of files done; a video counts in fractions."""

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise SettingError(f"the number of workers must be 1 or more, not {self.count}")


def run(
    job: Job[Result], items: Iterable[Item | Failure], workers: Workers
) -> Iterator[Result | Failure]:
    """The job's results, file after file. Only a few files are under way at any time."""
    count = workers.count or available_cpus()
    remaining = iter(items)
    first = list(islice(remaining, 2))
    executor = workers.executor
    done = 0

    def here(item: Item | Failure) -> Iterator[Result | Failure]:
        return attempt(job, item, count, lambda share: workers.progress(done + share))

    def collect(
        chunk: list[Item | Failure], future: "Future[Any] | None"
    ) -> Iterator[Result | Failure]:
        nonlocal done
        for results in (
            map(here, chunk) if future is None else _outcome(job, chunk, future, executor)
        ):
            yield from results
            done += 1
            workers.progress(done)

    running: deque[tuple[list[Item | Failure], Future[Any] | None]] = deque()
    with ExitStack() as stack:
        if executor is None and count > 1 and len(first) > 1:
            from keeneye.batch.pool import LocalPool

            executor = stack.enter_context(LocalPool(count))
        stack.callback(lambda: [future.cancel() for _, future in running if future])
        for chunk in _chunks(chain(first, remaining), count if executor else None):
            # On this machine a video is not given to one worker: its frames go to all cores.
            if executor is None or (workers.executor is None and _is_video(chunk[0])):
                running.append((chunk, None))
            else:
                running.append((chunk, executor.submit(attempt_all, job, chunk)))
            while len(running) > (count * _CHUNKS_A_WORKER if executor else 0):
                yield from collect(*running.popleft())
        while running:
            yield from collect(*running.popleft())


def attempt(
    job: Job[Result], item: Item | Failure, threads: int, progress: Progress
) -> Iterator[Result | Failure]:
    """Whatever goes wrong with one file must not stop the others."""
    if isinstance(item, Failure):
        yield item
        return
    _keep_freed_memory()
    try:
        yield from job(item, threads, progress)
    except Exception as error:
        yield _failure(item.source, error)


def attempt_all(job: Job[Result], chunk: list[Item | Failure]) -> list[list[Result | Failure]]:
    return [list(attempt(job, item, 1, ignore_progress)) for item in chunk]


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from giving each picture's arrays back, only to fault them in again.

    It keeps freed blocks of up to the largest size that it has seen freed, at most 32 MB.
    """
    bytes(30 * 2**20)


def _outcome(
    job: Job[Result], chunk: list[Item | Failure], future: "Future[Any]", executor: Any
) -> Iterator[list[Result | Failure]]:
    try:
        results = future.result()
    except Exception:
        # A worker died. Trying the files one by one finds out whether one of them killed it.
        submit = getattr(executor, "submit_alone", executor.submit)
        results = []
        for item in chunk:
            try:
                results += submit(attempt_all, job, [item]).result()
            except Exception as error:
                results.append([_failure(item.source, error)])
    yield from results


def _failure(source: str, error: Exception) -> Failure:
    cause = str(error) if isinstance(error, KeeneyeError) else f"{type(error).__name__}: {error}"
    return Failure(source, cause if cause.startswith(f"{source}:") else f"{source}: {cause}")


def _chunks(items: Iterable[Item | Failure], workers: int | None) -> Iterator[list[Item | Failure]]:
    """Small pictures in growing groups: a short batch spreads evenly, a long one talks little."""
    chunk: list[Item | Failure] = []
    weight = 0
    for index, item in enumerate(items):
        if chunk and _is_video(item):
            yield chunk
            chunk, weight = [], 0
        chunk.append(item)
        weight += _file_size(item)
        most = min(_LARGEST_CHUNK, 1 + index // (16 * workers)) if workers else 1
        if len(chunk) >= most or weight >= _CHUNK_BYTES or _is_video(item):
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


def _file_size(item: Item | Failure) -> int:
    try:
        return item.path.stat().st_size if isinstance(item, Item) else 0
    except OSError:  # The worker reports it.
        return 0


def _is_video(item: Item | Failure) -> bool:
    return isinstance(item, Item) and is_video(item.path)

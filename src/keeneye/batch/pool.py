"""Worker processes on this machine, and Dask's on others, as standard executors."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from keeneye.errors import SettingError
from keeneye.extras import require

_CONNECTION_SECONDS = 10


class LocalPool(Executor):
    """A process pool that outlives the death of a worker, and does not outlive its owner."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool = _start(workers)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            return self._pool.submit(function, *args, **kwargs)
        except BrokenExecutor:
            self._pool = _start(self._workers)
            return self._pool.submit(function, *args, **kwargs)

    def submit_alone(self, function: Callable[..., Any], /, *args: Any) -> Future[Any]:
        """Run in a process of its own, where no other task's crash can fail it."""
        with _start(1) as pool:
            return pool.submit(function, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=True)


def _start(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, initializer=_serve_owner)


def _serve_owner() -> None:
    # On Ctrl-C the owner decides what is finished and what is dropped.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_owner, daemon=True).start()


def _exit_with_owner() -> None:
    if owner := multiprocessing.parent_process():
        owner.join()
        os._exit(1)


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the Dask scheduler at `address`, and how many tasks it can run at once."""
    require("cluster", "running on a cluster", "distributed")
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    try:
        get_address_host_port(address)  # A client that fails on a malformed one hangs at exit.
        client: Any = Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SettingError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECTION_SECONDS)
        except TimeoutError as error:
            raise SettingError(f"the Dask scheduler at {address} has no workers") from error
        # Dask would otherwise take a repeated call for one whose result it already has.
        yield client.get_executor(pure=False), max(4, sum(client.nthreads().values()))

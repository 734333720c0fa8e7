"""Numba kernels: compiled on first use, cached on disk, and free of the interpreter's lock.

Starting Numba takes longer than a small job does in plain Python. So a process interprets its
`tiered` kernels until they have used up an allowance of time, and compiles them from then on.
"""

import contextlib
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from time import thread_time
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# Every fast-math licence but the two that assume away NaN and infinity.
RELAXED = {"fastmath": {"afn", "arcp", "contract", "nsz", "reassoc"}, "error_model": "numpy"}
_STRICT = {"error_model": "numpy"}
_SECONDS_A_BYTE = 5e-9  # a low guess, by which large arguments are compiled for at once

# Threads share it without a lock: a lost update only moves the moment of compiling.
_allowance = 0.3  # CPU seconds: about what starting Numba takes, so a job at worst pays double
_thread = threading.local()


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Sums may be reordered, so that loops vectorise. Indices are not checked."""
    return cast("Callable[P, R]", _Kernel(function, RELAXED))


def tiered(function: Callable[P, R]) -> Callable[P, R]:
    """Interpreted or compiled, with equal results. Its long loops must call `check_allowance`.

    It may only index and measure arrays whose items are under 64 bits. Sums keep their order.
    """
    return cast("Callable[P, R]", _Tiered(function, _STRICT))


def instruction(generate: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Compiled kernels call the Numba intrinsic `generate` in place of the decorated function."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        return cast("Callable[P, R]", _Instruction(function, generate))

    return decorate


def interpreting() -> bool:
    return _allowance > 0


def expect(seconds: float) -> None:
    """Compile from now on, if so much more interpreting would exceed the allowance."""
    global _allowance
    if seconds > _allowance:
        _allowance = 0


class _OverdueError(Exception):
    pass


class _Kernel:
    """Takes its arguments by position. Numba is imported when `native` is first asked for."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self.native(*arguments)

    @cached_property
    def native(self) -> Any:
        import numba

        kernel = numba.njit(nogil=True, **self._options)(self._linked("native"))
        with contextlib.suppress(RuntimeError):  # raised where no folder is writable
            kernel.enable_caching()
        return kernel

    @cached_property
    def python(self) -> Any:
        return self._linked("python")

    def _linked(self, tier: str) -> FunctionType:
        """A copy of the function, which calls other kernels in the same tier."""
        source, names = self._function, self._function.__globals__.copy()
        for name in source.__code__.co_names:
            if isinstance(names.get(name), _Kernel):
                names[name] = getattr(names[name], tier)
        return FunctionType(source.__code__, names, None, source.__defaults__, source.__closure__)


class _Tiered(_Kernel):
    def __call__(self, *arguments: Any) -> Any:
        if interpreting():
            arrays = [each for each in arguments if isinstance(each, np.ndarray)]
            expect(_SECONDS_A_BYTE * sum(array.nbytes for array in arrays))
            if interpreting():
                with contextlib.suppress(_OverdueError):
                    return self._interpret(arrays, arguments)
        return self.native(*arguments)

    def _interpret(self, arrays: list[Any], arguments: tuple[Any, ...]) -> Any:
        """If it is overdue, the arrays are left as they were."""
        global _allowance
        start = thread_time()
        _thread.deadline = start + _allowance
        saved = [(array, array.copy()) for array in arrays if array.flags.writeable]
        try:
            with np.errstate(all="ignore"):
                return self.python(*map(_as_numba_reads, arguments))
        except _OverdueError:
            for array, before in saved:
                array[...] = before
            raise
        finally:
            _allowance -= thread_time() - start


def _as_numba_reads(argument: Any) -> Any:
    """Numba widens narrow integers, as a memoryview does, and wraps at 64 bits, as NumPy does."""
    return argument.data if isinstance(argument, np.ndarray) and argument.itemsize < 8 else argument


class _Instruction(_Kernel):
    def __init__(self, function: Any, generate: Callable[..., Any]) -> None:
        super().__init__(function, {})
        self.python, self._generate = function, generate

    @cached_property
    def native(self) -> Any:
        import numba

        return numba.extending.intrinsic(self._generate)


def _nothing(_: Any) -> Any:
    from numba import void

    return void(), lambda context, *_: context.get_dummy_value()


@instruction(_nothing)
def check_allowance() -> None:
    """Where an interpreted call may be abandoned, to start again compiled. Free when compiled."""
    if thread_time() > _thread.deadline:
        raise _OverdueError

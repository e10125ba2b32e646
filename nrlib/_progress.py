"""Tell someone who is watching why they have to wait."""

import os
import sys
import threading
import time
from typing import Any, Self

from numba.core import event

DELAY = 2.0
"""Seconds before a bar or a notice appears. Setting TQDM_DISABLE=1 hides them all."""


def watched() -> bool:
    """Say whether someone may be waiting at a screen, and has not asked for quiet."""
    if os.environ.get("TQDM_DISABLE"):
        return False
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class CompileNotice(event.Listener):
    """Says, once, that the library is compiling. numba compiles one thing at a time."""

    def __init__(self) -> None:
        self._depth, self._spent, self._said = 0, 0.0, False
        self._timer: threading.Timer | None = None

    def on_start(self, event: Any) -> None:
        self._depth += 1
        ours = (event.data["dispatcher"].py_func.__module__ or "").startswith("nrlib.")
        if self._depth == 1 and ours and watched() and not self._said:
            self._began = time.monotonic()
            self._timer = threading.Timer(DELAY - self._spent, self._say)
            self._timer.start()

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if self._depth == 0 and self._timer:
            self._timer.cancel()
            self._timer = None
            self._spent += time.monotonic() - self._began

    def _say(self) -> None:
        self._said = True
        print("nrlib is compiling, which it does only on first use.", file=sys.stderr)


class Progress:
    """A context manager to call with each amount of work done."""

    def __init__(self, name: str, total: float = 0.0) -> None:
        self.name, self.total, self.done = name, total, 0.0
        self._due = time.monotonic() + DELAY if watched() else float("inf")
        self._bar: Any = None

    def expect(self, amount: float) -> None:
        """Say how much more work is planned."""
        self.total = self.done + amount

    def __call__(self, amount: float) -> None:
        self.done += amount
        self.total = max(self.total, self.done)
        if self._bar is not None:
            self._bar.total = self.total
            self._bar.update(self.done - self._bar.n)
        elif time.monotonic() >= self._due:
            from tqdm import tqdm

            class Bar(tqdm):
                # tqdm's own lock would fix the start method of multiprocessing.
                _lock = threading.RLock()

            layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} [{elapsed}<{remaining}]"
            self._bar = Bar(
                desc=self.name,
                total=self.total,
                initial=self.done,
                leave=False,
                bar_format=layout,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

"""A progress bar that appears only for long runs that someone is watching."""

import sys
import threading
import time
from typing import Any, Self

DELAY = 2.0
"""Seconds before a bar appears. Setting TQDM_DISABLE=1 hides every bar."""


class Progress:
    """A context manager to call with each amount of work done."""

    def __init__(self, name: str, total: float = 0.0) -> None:
        self.name, self.total, self.done = name, total, 0.0
        watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        self._due = time.monotonic() + DELAY if watched else float("inf")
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

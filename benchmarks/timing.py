"""Time rivals in turn, so that a change in the machine's load hits them alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any
from unittest import mock

from nrlib.network.step import Stepper


def seconds(job: Callable[[], Any]) -> float:
    """Time one call, after the last rival's threads have stopped spinning."""
    time.sleep(0.3)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(jobs: Mapping[Any, Callable[[], Any]], rounds: int = 5) -> dict[Any, float]:
    """Run each job once to warm up, then all in turn. Return the median times."""
    for job in jobs.values():
        job()
    laps = [{name: seconds(job) for name, job in jobs.items()} for _ in range(rounds)]
    return {name: statistics.median(lap[name] for lap in laps) for name in jobs}


def steps_taken(job: Callable[[], Any]) -> int:
    """Count the steps of a call to nrlib, over all chains and their twins."""
    counts, take = [], Stepper.take

    def counted(stepper: Stepper, block: Any) -> None:
        counts.append(len(block.normals) * stepper.chains)
        take(stepper, block)

    with mock.patch.object(Stepper, "take", counted):
        job()
    return sum(counts)


def row(*cells: Any) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))

"""Hand rows to joblib or to Dask, and outlive the workers that die.

When a worker dies, both blame more rows than the one that it was running. So a row
fails only if it also kills a worker when it is the only one handed out.
"""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any

from ..fast.team import one_thread
from .job import Job, Row

Keep = Callable[[int, Row], None]
KILLED = "its worker died while running it, perhaps for lack of memory"
DASK_SETTINGS = {
    # W is large, but it is sent only once.
    "distributed.admin.large-graph-warning-threshold": "1 PB",
    # This long after a worker's death, a cluster closes it for good if it is absent,
    # even to restart once more. At the default of 15 s, one row can close them all.
    "distributed.deploy.lost-worker-timeout": "30 days",
}


def run(job: Job, todo: list[int], n_jobs: int | None, keep: Keep) -> None:
    """Measure these rows, and call `keep` in this thread with each as it arrives."""
    from joblib.parallel import get_active_backend

    backend = get_active_backend()[0]
    if not todo:
        return
    if type(backend).__name__ == "DaskDistributedBackend":
        import dask

        with dask.config.set(DASK_SETTINGS):
            _on_dask(job, todo, backend.client, backend.submit_kwargs, keep)
    else:
        with _start_method_kept():
            _on_joblib(job, todo, n_jobs, keep)


def _row(index: int, job: Job, alone: bool = False) -> tuple[int, Row]:
    with contextlib.nullcontext() if alone else one_thread():
        return index, job.row(index)


@contextlib.contextmanager
def _start_method_kept() -> Iterator[None]:
    """Undo joblib's fixing of the start method, which its workers do not use."""
    method = multiprocessing.get_start_method(allow_none=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(method, force=True)


def _on_joblib(job: Job, todo: list[int], n_jobs: int | None, keep: Keep) -> None:
    """joblib shares W through one mapped file. One death ends all of its workers."""
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    left = set(todo)

    def survives(indices: list[int]) -> bool:
        workers = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        alone = workers.n_jobs == 1
        try:
            arrivals = workers(joblib.delayed(_row)(i, job, alone) for i in indices)
            for index, row in arrivals:
                try:
                    keep(index, row)
                except BaseException as stop:
                    arrivals.throw(stop)  # so that joblib stops its workers
                left.remove(index)
        except TerminatedWorkerError:
            return False
        return True

    while left and not survives(sorted(left)):
        if left and not survives([first := min(left)]) and first in left:
            keep(first, {"error": KILLED})
            left.remove(first)


def _on_dask(
    job: Job, todo: list[int], client: Any, options: dict[str, Any], keep: Keep
) -> None:
    """Leave it to Dask's scheduler, which waits for workers and uses late ones."""
    from distributed import KilledWorker, as_completed

    options = options | {"pure": False}
    # W is sent once, as a task. Scattered data needs a worker now, and dies with it.
    shared = client.submit(_share, job, **options)

    def blamed(indices: list[int]) -> list[int]:
        futures = client.map(_row, indices, job=shared, **options)
        waiting, killed = dict(zip(futures, indices, strict=True)), []
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    keep(*future.result())
                except KilledWorker:
                    killed.append(waiting[future])
                future.release()  # or Dask would repeat the row if its worker died
        finally:
            for future in futures:
                future.release()
        return sorted(killed)

    try:
        for index in blamed(todo):
            if blamed([index]):
                keep(index, {"error": KILLED})
    finally:
        shared.release()


def _share(job: Job) -> Job:
    return job

"""A finished run, and how it becomes a result."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

from ..._checks import Array
from ..._results import ConvergenceWarning
from ..results import labelled, recorded
from ..step import Stepper
from .verdict import Verdict


@dataclass(frozen=True)
class Outcome:
    """A finished run. The `complaint` is empty if it did all that was asked.

    A `duration` asks for no tolerance, so such a run need not have `converged`.
    """

    verdict: Verdict
    stepper: Stepper
    settled: bool
    converged: bool
    complaint: str

    def doubting(self, complaint: str) -> "Outcome":
        """Return the same run as one not to be trusted, if there is a complaint."""
        if not complaint:
            return self
        return replace(self, settled=False, converged=False, complaint=complaint)

    def warn(self) -> None:
        """Tell whoever called the caller what went wrong, if anything did."""
        if self.complaint:
            warnings.warn(self.complaint, ConvergenceWarning, stacklevel=3)

    def fields(self, x0: Array, name: str) -> dict[str, Any]:
        """Return the fields of an `AverageResult` for the series of this name."""
        stepper, verdict = self.stepper, self.verdict
        return recorded(stepper.model, x0=x0, final_state=stepper.x[0]) | {
            "dt": float(stepper.dt),
            "duration": verdict.duration,
            "warmup": stepper.time - verdict.duration / stepper.chains,
            "rhat": max(verdict.rhat.values()),
            "by_chain": verdict.series[name].mean(axis=0),
            "final_states": tuple(labelled(stepper.model, x) for x in stepper.x),
            "settled": self.settled,
            "converged": self.converged,
        }

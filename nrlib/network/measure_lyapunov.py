"""Measure the largest Lyapunov exponent of a network."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import Array, Seed, positive
from .._results import Estimate, Result
from .._statistics import standard_error
from .._transfer import Transfer
from .inputs import Matrix, make_model, make_start
from .progress import Progress
from .results import RunResult, recorded
from .run import Goal, Observable, Task, average
from .stability import outer_eigenvalues, require_stable
from .steppers import Means, fastest

LONGEST_STEP = 0.1
"""In time constants."""
CONTENDER = 3
"""A component within this many standard errors of the fastest may be the fastest."""


@dataclass(frozen=True, eq=False, repr=False)
class LyapunovEstimate(RunResult, Estimate[float]):
    """The result of `measure_lyapunov`: an `Estimate`, with how it came about.

    Attributes
    ----------
    N, sigma, form, transfer, bias, tau, gain, labels, atol
        The network's size and inputs.
    x0, final_state
        The start whose attractor this describes, and the state at the end.
    duration, warmup, dt
        The time averaged over, the time from `x0` until then, and the step.
    times, running
        The exponent averaged from the end of the warm-up to each of these times.
    settled
        Whether the run was stationary, and long enough to trust its error bar.
    converged
        Whether it was settled and its standard error is within `atol`.
    """

    atol: float
    duration: float
    warmup: float
    times: Array
    running: Array
    settled: bool
    converged: bool

    __repr__ = Result.__repr__


def measure_lyapunov(
    W: Matrix,
    sigma: ArrayLike,
    *,
    form: str = "rate",
    transfer: str | Transfer = "tanh",
    bias: ArrayLike = 0.0,
    tau: ArrayLike = 1.0,
    gain: float = 1.0,
    atol: float | None = None,
    duration: float | None = None,
    max_duration: float | None = None,
    dt: float | None = None,
    x0: ArrayLike | None = None,
    rng: Seed = None,
    warn: bool = True,
) -> LyapunovEstimate:
    r"""Measure how fast two nearby states part when they share the same noise.

    Their difference obeys :math:`\dot v = (\partial F / \partial x)\,v`, and the
    exponent is the mean growth rate of :math:`\ln |v|`. The run warms up until x has
    reached its attractor and v its fastest direction, and chooses its own step.

    Parameters
    ----------
    W, sigma, form, transfer, bias, tau, gain
        As in `measure`, but sigma may be 0.
    atol
        The standard error to reach. The step is chosen for a bias under a quarter of
        it. The default is 0.005 over the longest `tau`.
    duration, max_duration, dt, x0, rng, warn
        As in `measure`.

    Examples
    --------
    >>> import nrlib
    >>> round(nrlib.measure_lyapunov([[0.0]], 0.1, rng=0).mean, 6)
    -1.0
    """
    model = make_model(W, sigma, form, transfer, bias, tau, gain, noiseless=True)
    goal = Goal(
        0.0,
        0.005 / float(model.tau.max()) if atol is None else positive("atol", atol),
        None if duration is None else positive("duration", duration),
        None if max_duration is None else positive("max_duration", max_duration),
    )
    dt = None if dt is None else positive("dt", dt)
    start, noise = make_start(model, x0, rng)
    require_stable(model)

    growth, stepper = Growth(model), fastest(model, start, noise, tangent=True)
    task = Task(stepper, growth, goal)
    with Progress("measure_lyapunov") as progress:
        outcome = average(task, progress, dt=dt, longest_step=LONGEST_STEP, warn=warn)
    rates = growth.series(outcome.means)
    counts = np.arange(1, len(rates) + 1)
    return LyapunovEstimate(
        mean=outcome.value.mean,
        stderr=outcome.value.stderr,
        **recorded(model, x0=start, final_state=stepper.x),
        dt=stepper.dt,
        atol=goal.atol,
        duration=outcome.duration,
        warmup=outcome.warmup,
        times=counts / len(rates) * outcome.duration,
        running=np.cumsum(rates) / counts,
        settled=outcome.settled,
        converged=outcome.converged,
    )


class Growth(Observable[int]):
    """The growth rate of the tangent vector, on the component where it is fastest.

    Each strongly connected component has a vector of its own. One that passed from
    component to component would grow for as long as the journey took, and then stop.
    """

    name = "Lyapunov exponent"
    shortest_batch = 2.0

    def fit(self, means: Means) -> int:
        return int(means.growth.mean(axis=0).argmax())

    def values(self, means: Means, fit: int) -> Array:
        return means.growth[:, fit]

    def estimate(self, means: Means, series: Array) -> Estimate[float]:
        """Give the largest error among the components that might be the fastest."""
        chosen = super().estimate(means, series)
        errors = standard_error(means.growth)
        contends = means.growth.mean(axis=0) + CONTENDER * errors >= chosen.mean
        return Estimate(chosen.mean, float(errors[contends].max(initial=chosen.stderr)))

    def may_linger(self) -> bool:
        """The tangent vector has transients of its own, even in a linear network."""
        return True

    def evident_bias(self, means: Means, dt: float) -> float:
        """Return the larger of two errors that a twin might share.

        If a neuron leaps over the steep part of f, the vector misses that slope, and
        with it a growth of order 1. And a mode of the mean Jacobian that the step damps
        may sink below a slower one, which then seems to lead.
        """
        model, slope, leaps = self.model, means.slope.mean(axis=0), 0.0
        if means.leaps.any():  # a neuron that is on no loop has no bearing
            looped = np.bincount(model.component)[model.component] > 1
            looped |= model.self_coupling != 0
            leaps = means.leaps.mean(axis=0)[looped].max(initial=0)
        rates, errors = outer_eigenvalues(partial(model.tangent, slope), model.N)
        lead = np.maximum(means.growth.mean(axis=0).max() - rates.real - errors, 0)
        leaks = 1 / model.tau.min(), 1 / model.tau.max()
        shift = np.maximum(*(scheme_error(rates, leak, dt) for leak in leaks))
        return float(max(leaps, np.max(shift - lead / 2)))


def scheme_error(rate: NDArray[np.complex128], leak: float, dt: float) -> Array:
    """Return how far the step can move the growth of a mode with this complex rate.

    The term in dt^2 is that of drawing a straight line through u. That in dt^3 comes
    from evaluating u at the predicted state, and is what damps a rotation.
    """
    coupling = rate + leak
    line, prediction = (coupling * rate**2).real / 12, np.abs(coupling * rate) ** 2 / 2
    return np.abs(line) * dt**2 + prediction * dt**3

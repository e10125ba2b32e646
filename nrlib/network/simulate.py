"""Simulate a network and keep its path."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, Seed, fits_in_memory, number, positive, real_array
from .._progress import Progress
from .._results import ConvergenceWarning, Estimate
from .._statistics import independent_samples, standard_error
from .._transfer import Transfer
from .fast.stepper import fastest
from .inputs import Matrix, make_model, make_start
from .inputs.survey import survey
from .inputs.timetable import Bias, Gain, Timetable
from .model import Model
from .model.stability import require_stable
from .path.record import Recorder
from .path.step_size import LONGEST_STEP, PATH_ERROR, usual_step
from .results import RunResult, recorded
from .run.diagnostics import SAMPLES_A_CHAIN
from .run.plan import BATCHES


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(RunResult):
    """The result of `simulate`.

    Attributes
    ----------
    N, sigma, form, transfer, bias, tau, gain, dt
        The network's size and inputs, and the step taken.
    labels
        The names of the neurons if W came with some, or else None.
    times, states
        ``states[t, i]`` is neuron i at ``times[t]``, in the order of the rows of W.
    x0, final_state
        The first and last states, with their labels.
    second_moment, entropy_flow
        Averages over neurons at each time. The flow is infinite without noise.
    heat, entropy_to_bath
        What a neuron has given off along this very path up to each time, on average
        over the neurons. They fluctuate, and can fall. Each neuron's entropy is its
        heat over its own ``sigma**2 / 2``, and is infinite without noise.
    converged
        Whether the step was short enough, wherever it was checked along this path.
    """

    times: Array
    states: Array
    second_moment: Array
    entropy_flow: Array
    heat: Array
    entropy_to_bath: Array
    converged: bool

    def autocorrelation(
        self, lags: ArrayLike, *, start: float = 0.0, warn: bool = True
    ) -> Estimate[Any]:
        """Return the mean of x(t) x(t + lag) over neurons and t, not centred.

        The lags must be multiples of the time between records, up to half the time
        that is used. Set `start` to leave out a transient. The standard error comes
        from 32 blocks of time, so it is that of this one network. If the blocks are too
        much alike to give one, there is a `ConvergenceWarning`, unless `warn` is False.

        Examples
        --------
        >>> import nrlib
        >>> run = nrlib.simulate([[0.0]], 1.0, 20_000, interval=0.5, rng=0)
        >>> print(run.autocorrelation([0, 0.5]).mean.round(1))  # exp(-lag) / 2
        [0.5 0.3]
        """
        lags = np.abs(real_array("lags", lags))
        states = self.states[
            np.searchsorted(self.times, number("start", start) - 1e-9) :
        ]
        if len(states) < 2 * BATCHES:
            raise ValueError(
                f"an autocorrelation needs {2 * BATCHES} records after start = "
                f"{start:g}, and this run has {len(states)}"
            )
        interval, half = self.times[1], len(states) // 2
        if lags.max(initial=0) > (half + 1e-6) * interval:
            raise ValueError(f"lags must be at most {half * interval:g} for this run")
        shifts = np.round(lags / interval).astype(int)
        if not np.allclose(shifts, lags / interval, rtol=0, atol=1e-3):
            raise ValueError(
                f"lags must be multiples of {interval:.10g}, the time between records; "
                "choose that with the interval of simulate"
            )
        mean, stderr, settled = np.empty(lags.shape), np.empty(lags.shape), True
        for place, shift in np.ndenumerate(shifts):
            early = states[: len(states) - shift]
            products = np.einsum("ti,ti->t", states[shift:], early) / self.N
            parts = np.array_split(products, BATCHES)
            blocks = np.array([part.mean() for part in parts])
            mean[place], stderr[place] = products.mean(), standard_error(blocks)
            constant = np.ptp(blocks) <= 1e-12 * abs(blocks[0])
            settled &= bool(constant or independent_samples(blocks) >= SAMPLES_A_CHAIN)
        if warn and not settled:
            message = "this run drifts, or is too short for its own correlations: the "
            message += "error bar is too small. Run for longer, or set start"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return Estimate(mean[()], stderr[()])


def simulate(
    W: Matrix,
    sigma: ArrayLike,
    duration: float,
    *,
    form: str = "rate",
    transfer: str | Transfer = "tanh",
    bias: Bias = 0.0,
    tau: ArrayLike = 1.0,
    gain: Gain = 1.0,
    dt: float | None = None,
    interval: float | None = None,
    x0: ArrayLike | None = None,
    rng: Seed = None,
    warn: bool = True,
) -> Trajectory:
    r"""Integrate :math:`dx = F\,dt + \sigma\,dB` in float64, and keep the path.

    By default :math:`F = \tanh(Wx) - x`, which is Eq. 1 of the paper. The entropy flow
    to the bath is the average over neurons of
    :math:`2 F_i^2 / \sigma_i^2 + \partial F_i / \partial x_i`.
    That is the mean of Eq. 3 given the state. The heat is :math:`\int F_i \circ dx_i`
    itself, with all its fluctuations.

    Runs that differ only in `x0` share their times and, with one seed, their noise.

    Parameters
    ----------
    W, sigma, form, transfer, tau, x0, rng, warn
        As in `measure`, but sigma may be 0.
    bias, gain
        As in `measure`, or a function that gives such a value for one time. It may
        jump. It is called many times and in any order, so draw a random input first
        and look it up. A pulse under 1/50 of the shortest `tau` can be missed. With up
        to 100 neurons it must also be under 1/10,000 of the duration.
    duration
        The time to cover, in the units of `tau`. With a `dt` or an `interval` of your
        own, the run ends at the record nearest to it.
    dt
        The step. By default a trial chooses it, to follow the fastest neuron and the
        inputs, and for a bias of 0.25% in the mean of :math:`F^2`. A path that would
        have over 2% is run again at a shorter step.
    interval
        The time between records, a multiple of `dt`. By default every step is kept,
        unless this path needs a shorter step than the network usually does.

    Examples
    --------
    >>> import nrlib
    >>> run = nrlib.simulate([[0.0]], 0.0, 1.0, x0=1.0)
    >>> round(float(run.states[-1, 0]), 4)  # exp(-1)
    0.3679
    >>> pulse = lambda t: 1.0 if 0.33 < t < 0.83 else 0.0
    >>> run = nrlib.simulate([[0.0]], 0.0, 1.0, x0=0, form="current", bias=pulse)
    >>> round(float(run.states[-1, 0]), 4)  # exp(-0.17) - exp(-0.67)
    0.332
    """
    duration = number("duration", duration)
    fixed = 0.0 if callable(bias) else bias, tau, 1.0 if callable(gain) else gain
    model = make_model(W, sigma, form, transfer, *fixed, noiseless=True)
    interval = None if interval is None else positive("interval", interval)
    start, noise = make_start(model, x0, rng)
    step = LONGEST_STEP * model.tau.min() if dt is None else positive("dt", dt)
    records = _count_records(model, duration, interval or step)
    if not callable(gain):  # a linear network may well be unstable for a while
        require_stable(model)

    end = (records - 1) * (interval or step) if dt or interval else duration
    timetable = Timetable(model, gain, bias, end)
    found = survey(timetable, step)
    stepper = fastest(timetable.at(0), start[None], step, noise)
    if dt is None and duration > 0:
        step, span = (
            math.sqrt(PATH_ERROR / (found.roughness + 1e-300)),
            interval or duration,
        )
        for time in found.extremes:
            step = usual_step(stepper, timetable.at(time), step, duration)
        step = span / math.ceil(span / step * (1 - 1e-12))
    stride = round((interval or step) / step)
    if dt is not None and interval and not math.isclose(stride * step, interval):
        raise ValueError(f"interval = {interval:g} must be a multiple of dt = {dt:g}")
    records = _count_records(model, duration, interval or step)

    stepper.set_step(step)
    with Progress("simulate") as progress:
        recorder = Recorder(stepper, timetable, found, records, stride, progress)
        tracer, converged = recorder.refined() if dt is None else recorder.as_given()
    if warn and not converged:
        cause = "this W and its inputs" if timetable.functions else "this W"
        message = (
            f"dt = {tracer.dt:g} is too long for {cause}: the path is not accurate"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    states, (heat, entropy, flow) = tracer.states, tracer.totals.T.copy()
    return Trajectory(
        **recorded(model, x0=start, final_state=states[-1]) | timetable.functions,
        dt=tracer.dt,
        times=np.arange(records) * (stride * step),
        states=states,
        second_moment=np.einsum("ti,ti->t", states, states) / model.N,
        entropy_flow=flow,
        heat=heat,
        entropy_to_bath=entropy,
        converged=converged,
    )


def _count_records(model: Model, duration: float, interval: float) -> int:
    fits_in_memory(
        8 * (duration / interval + 1) * (model.N + 5),
        f"duration = {duration:g} at interval = {interval:g} and N = {model.N}",
    )
    return round(duration / interval) + 1

"""Simulate a network and keep its path."""

import math
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, Seed, fits_in_memory, number, positive
from .._progress import Progress
from .._results import ConvergenceWarning
from .._transfer import Transfer
from .inputs import Matrix, make_model, make_start
from .model import Model
from .results import RunResult, recorded
from .run import path
from .run.divergence import blame, diverged, refuse_runaway, runaway
from .stability import require_stable
from .steppers import PlainStepper, Stepper
from .steppers.refined import RefinedStepper

REFINEMENTS = 1, 4, 16, 64
"""A path that the usual step does not suit cuts each step into so many."""
SLACK = 8
"""It does so when its error is this many times that allowed for the usual step."""
GROSS_ERROR = 0.1
"""A step of the user's own is questioned if it gets a neuron's motion this wrong."""
VALUES_AT_ONCE = 2**16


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
    converged
        Whether the step was short enough, wherever it was checked along this path.
    """

    times: Array
    states: Array
    second_moment: Array
    entropy_flow: Array
    converged: bool


def simulate(
    W: Matrix,
    sigma: ArrayLike,
    duration: float,
    *,
    form: str = "rate",
    transfer: str | Transfer = "tanh",
    bias: ArrayLike = 0.0,
    tau: ArrayLike = 1.0,
    gain: float = 1.0,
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
    That is the mean of Eq. 3 given the state.

    Runs that differ only in `x0` share their times and, with one seed, their noise.

    Parameters
    ----------
    W, sigma, form, transfer, bias, tau, gain, x0, rng, warn
        As in `measure`, but sigma may be 0.
    duration
        The time to cover, in the units of `tau`. With a `dt` or an `interval` of your
        own, the run ends at the record nearest to it.
    dt
        The step. By default a trial chooses it, to follow the fastest neuron and for a
        bias of 0.25% in the mean of :math:`F^2`. A path that would have over 2% is run
        again at a shorter step.
    interval
        The time between records, a multiple of `dt`. By default every step is kept,
        unless this path needs a shorter step than the network usually does.

    Examples
    --------
    >>> import nrlib
    >>> run = nrlib.simulate([[0.0]], 0.0, 1.0, x0=1.0)
    >>> round(float(run.states[-1, 0]), 4)  # exp(-1)
    0.3679
    """
    duration = number("duration", duration)
    model = make_model(W, sigma, form, transfer, bias, tau, gain, noiseless=True)
    interval = None if interval is None else positive("interval", interval)
    start, noise = make_start(model, x0, rng)
    longest = path.LONGEST_STEP * model.tau.min() if dt is None else positive("dt", dt)
    _count_records(model, duration, interval or longest)
    require_stable(model)

    step, pilot = longest, None
    if dt is None and duration > 0:
        pilot = path.pilot_for(model)
        step, span = path.usual_step(pilot, duration), interval or duration
        step = span / math.ceil(span / step * (1 - 1e-12))
    stride = round((interval or step) / step)
    if dt is not None and interval and not math.isclose(stride * step, interval):
        raise ValueError(f"interval = {interval:g} must be a multiple of dt = {dt:g}")
    records = _count_records(model, duration, interval or step)

    stepper = PlainStepper(model, start, noise)
    stepper.set_step(step)
    with Progress("simulate") as progress:
        if pilot is None:
            record = _record(stepper, records, stride, progress)
            if record is None:
                raise blame(stepper)
            checked = [start, record.busiest] if records > 1 else []
            errors = [path.motion_error(stepper, x, step) for x in checked]
            converged = max(errors, default=0) <= GROSS_ERROR
        else:
            record, step, converged = _refine(stepper, pilot, records, stride, progress)
    if warn and not converged:
        message = f"dt = {step:g} is too long for this W: the path is not accurate"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    states = record.states
    return Trajectory(
        **recorded(model, x0=start, final_state=states[-1]),
        dt=step,
        times=np.arange(records) * (stride * stepper.dt),
        states=states,
        second_moment=np.einsum("ti,ti->t", states, states) / model.N,
        entropy_flow=record.flow,
        converged=converged,
    )


def _count_records(model: Model, duration: float, interval: float) -> int:
    fits_in_memory(
        8 * (duration / interval + 1) * (model.N + 3),
        f"duration = {duration:g} at interval = {interval:g} and N = {model.N}",
    )
    return round(duration / interval) + 1


class _Record(NamedTuple):
    states: Array
    flow: Array
    busiest: Array  # the state with the largest drift, in the later half


def _refine(
    usual: PlainStepper, pilot: Stepper, records: int, stride: int, progress: Progress
) -> tuple[_Record, float, bool]:
    """Record with the longest step that suits this path. Say if there was one."""
    duration, doubts = (records - 1) * stride * usual.dt, [usual.x0]

    def suits(x: Array, step: float) -> bool:
        return path.path_excess(pilot, x, step, duration) <= SLACK

    for parts in REFINEMENTS:
        step, last = usual.dt / parts, parts == REFINEMENTS[-1]
        promising = all(suits(x, step) for x in doubts)
        if not (promising or last):
            continue
        stepper = RefinedStepper(usual, parts)
        record = None  # free the last one first
        record = _record(stepper, records, stride * parts, progress)
        if record is None:
            refuse_runaway(stepper)
            continue
        converged = promising and suits(record.busiest, step)
        if converged or last:
            return record, step, converged
        doubts.append(record.busiest)
    raise runaway(stepper, stepper.time)  # on the same noise, even at the shortest step


def _record(
    stepper: Stepper, records: int, stride: int, progress: Progress
) -> _Record | None:
    """Keep every `stride`-th step. Return None if the run overflows."""
    model, x = stepper.model, stepper.x
    states, flow = np.empty((records, model.N)), np.empty(records)

    def keep(where: int | slice, x: Array, force_square: Array, slope: Array) -> None:
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            work = np.where(force_square == 0, 0, 2 * force_square / model.sigma**2)
        states[where] = x
        flow[where] = (work + model.divergence(slope)).mean(axis=-1)

    keep(0, x, model.drift(x) ** 2, model.respond(x).slope)
    stepper.report, busiest, largest = progress, x, -1.0
    progress.expect((records - 1) * stride * stepper.dt)
    block = max(1, VALUES_AT_ONCE // max(model.N, 8))
    for done in range(1, records, block):
        means = stepper.advance(stride, min(block, records - done), every=stride)
        if diverged(stepper, means):
            return None
        keep(slice(done, done + len(means)), means.x, means.force_square, means.slope)
        sizes = means.force_square.max(axis=1)
        sizes[: max(0, records // 2 - done)] = -1
        if sizes.max() > largest:
            busiest, largest = means.x[sizes.argmax()].copy(), sizes.max()
    return _Record(states, flow, busiest)

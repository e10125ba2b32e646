"""The plain stepper: float64 throughout, for every model. Read this one first.

The leak and the noise are linear, so they are integrated exactly. Only the target u is
approximated: by a straight line, drawn first through its last two values and then
through the new one. With du the last change in u, a step is

    p = x + a (u - x) + b du + noise        predict
    u' = target(p)                          the one product with W
    x' = p + b (u' - u - du)                correct
"""

import copy
from typing import NamedTuple, Self

import numpy as np

from ..._checks import Array
from ..._jit import COMPILED, INNER_LOOP, jit
from ..model import Model, Terms, target, target_change
from ..weights import INDEXED, copy_size
from . import base
from .base import DU, LEAP, Schedule, Scheme, Stepper, U, X

DENSE_WORK, NEURON_WORK, STEP_WORK = 8, 1000, 2000
"""The cost of a dense weight, a neuron and a step, in packed weights."""
NORMALS_AT_ONCE = 2**17


class Inputs(NamedTuple):
    """The gain and the bias at the end of each step, or just once for all."""

    gains: Array
    biases: Array


@jit(nogil=True, **INNER_LOOP)
def take_steps(
    terms: Terms,
    loops: Terms,
    inputs: Inputs,
    scheme: Scheme,
    schedule: Schedule,
    noise: Array,
    state: Array,
    rate: Array,
    leap: float,
    sums: Array,
    samples: Array,
    scratch: Array,
) -> None:
    """Advance `state` by a step for each row of `noise`, and add to `sums`."""
    x, u, du, a, b = state[X], state[U], state[DU], scheme.a, scheme.b
    rows, N = x.shape
    new_rate, slope, bend, spare = scratch[0], scratch[1], scratch[2], scratch[3]
    new_u = scratch[4:]
    for step in range(len(noise)):
        for k in range(rows):  # predict
            for i in range(N):
                x[k, i] += a[i] * (u[k, i] - x[k, i]) + b[i] * du[k, i]
        for i in range(N):  # the noise is shared, so it drops out of tangent vectors
            x[0, i] += noise[step, i]

        gain = inputs.gains[step % len(inputs.gains)]
        bias = inputs.biases[step % len(inputs.biases)]
        target(
            Terms(terms.W, terms.f, gain, bias, terms.current),
            x[0],
            new_u[0],
            new_rate,
            slope,
        )
        for k in range(1, rows):
            target_change(loops, slope, x[k], new_u[k], spare)

        for i in range(N):
            bend[i] = (new_u[0, i] - u[0, i]) * du[0, i]
        for k in range(rows):  # correct
            for i in range(N):
                change = new_u[k, i] - u[k, i]
                x[k, i] += b[i] * (change - du[k, i])
                u[k, i], du[k, i] = new_u[k, i], change

        taken = schedule.earlier_steps + step
        if (taken + 1) % schedule.every == 0:
            total = sums[taken // schedule.batch_steps]
            for i in range(N):
                pull = u[0, i] - x[0, i]
                total[base.SUM_X, i] += x[0, i]
                total[base.SUM_XX, i] += x[0, i] ** 2
                total[base.SUM_PULL, i] += pull
                total[base.SUM_PULL_PULL, i] += pull**2
                total[base.SUM_X_PULL, i] += x[0, i] * pull
                total[base.SUM_SLOPE, i] += slope[i]
                total[base.SUM_BEND, i] += bend[i]
                total[base.SUM_LEAPS, i] += abs(new_rate[i] - rate[i]) > leap
            for k in range(rows):
                for i in range(N):
                    total[base.LAST_X + k * base.EACH_ROW, i] = x[k, i]
        for i in range(N):
            rate[i] = new_rate[i]
        if samples.size:
            for i in range(N):
                samples[0, step, i], samples[1, step, i] = x[0, i], u[0, i] - x[0, i]
        if len(samples) > 2:
            for i in range(N):
                samples[2, step, i] = slope[i]


class PlainStepper(Stepper):
    """Runs `take_steps` on noise from NumPy."""

    def __init__(
        self, model: Model, x0: Array, rng: np.random.Generator, tangent: bool = False
    ) -> None:
        super().__init__(model, x0, rng, tangent)
        self._terms = self._loops = model.terms(model.W).compiled()
        if separate := tangent and model.loops is not model.W:
            self._loops = model.terms(model.loops).compiled()
        W = model.W
        self.nbytes = copy_size(W) + (8 * model.loops.size if separate else 0)
        product = DENSE_WORK * W.size if isinstance(W, np.ndarray) else INDEXED * W.nnz
        rest = (NEURON_WORK * model.N + STEP_WORK) * (1 if COMPILED else 1000)
        self.work = (1 + tangent) * (product + rest)

    def twin(self, dt: float) -> Self:
        """Return a copy with the same state and future noise, but this step."""
        twin = super().twin(dt)
        twin.rng = copy.deepcopy(self.rng)
        return twin

    def normals(self, count: int) -> Array:
        """Return standard normal numbers for the next `count` steps."""
        return self.rng.standard_normal((count, self.model.N))

    def _steps_at_once(self) -> int:
        return min(super()._steps_at_once(), max(1, NORMALS_AT_ONCE // self.model.N))

    def _take(
        self, scheme: Scheme, schedule: Schedule, sums: Array, samples: Array
    ) -> None:
        N, steps, substeps = self.model.N, schedule.steps, schedule.substeps
        normals = self.normals(steps * substeps).reshape(steps, substeps, N)
        noise = scheme.kick * normals[:, 0] if substeps else np.zeros((steps, N))
        for substep in range(1, substeps):
            noise = scheme.fade * noise + scheme.kick * normals[:, substep]
        self._run(self._inputs(steps), scheme, schedule, noise, sums, samples)

    def _inputs(self, steps: int) -> Inputs:
        """Return the inputs for the next steps."""
        return Inputs(np.array([self.model.gain]), np.array([self.model.bias]))

    def _run(
        self,
        inputs: Inputs,
        scheme: Scheme,
        schedule: Schedule,
        noise: Array,
        sums: Array,
        samples: Array,
    ) -> None:
        take_steps(
            *(self._terms, self._loops, inputs, scheme, schedule, noise, self._state),
            *(self._rate, LEAP * self.model.span, sums, samples),
            np.empty((5 + self.tangent, self.model.N)),
        )

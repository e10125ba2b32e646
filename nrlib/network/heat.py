"""The heat that each neuron gives off along a path: the integral of F o dx.

By Ito's rule that is (F^2 + sigma^2 F' / 2) dt + sigma F dB, where F' = dF_i / dx_i.
Summing F o dx itself would bias the mean in proportion to the step. So a step adds

    the first term by the trapezoid rule, which makes the mean second order;
    the second by that rule too, less the mean that this gives it, known exactly;
    a stand-in for the loops that the noise draws within the step (Levy's area).

The last two have mean zero. Without the loops, the variance of the heat in a rotating
network would be too small by about the step.
"""

from typing import Any, NamedTuple

from .._checks import Array
from .._jit import INNER_LOOP, jit

LOOP_WEIGHT = 8**-0.5
"""This share of the area that two steps' noises span has the variance of the loops."""


class Trace(NamedTuple):
    """Each neuron at the end of each step, as arrays of (step, neuron)."""

    x: Array
    force: Array
    divergence: Array  # F'
    heat: Array  # given off so far
    noise: Array  # in this step
    change: Array  # of u / tau in this step


class Step(NamedTuple):
    """What the heat needs to know of a step, and of each neuron."""

    dt: float
    tau: Array
    temperature: Array
    b: Array  # as in the scheme
    variance: Array  # of the noise in `Trace`
    stretch: Array  # from that noise to sigma dB


@jit(**INNER_LOOP)
def add_heat(trace: Trace, step: Step, flips: Any) -> None:
    """Fill in `heat` and `change` from the second row of the trace on.

    The random `flips` set the loops' sign in each step. That leaves them uncorrelated
    with the area that the steps themselves enclose.
    """
    x, F, divergence, heat, noise, change = trace
    for n in range(1, len(x)):
        sign = -1.0 if flips[n - 1] else 1.0
        for i in range(len(step.tau)):
            leak = 1 / step.tau[i]
            change[n, i] = F[n, i] - F[n - 1, i] + leak * (x[n, i] - x[n - 1, i])
            rates = F[n, i] ** 2 + F[n - 1, i] ** 2
            rates += step.temperature[i] * (divergence[n, i] + divergence[n - 1, i])
            # This is how F at the end of a step responds to that step's noise.
            response = divergence[n, i] - step.b[i] * (divergence[n, i] + leak)
            kicks = (F[n, i] + F[n - 1, i]) * noise[n, i] - step.variance[i] * response
            loops = change[n - 1, i] * noise[n, i] - change[n, i] * noise[n - 1, i]
            loops *= sign * LOOP_WEIGHT * step.stretch[i]
            given = step.dt * rates / 2 + step.stretch[i] * (kicks / 2 + loops)
            heat[n, i] = heat[n - 1, i] + given

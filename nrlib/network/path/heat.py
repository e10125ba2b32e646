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

from ..._checks import Array
from ..._jit import INNER_LOOP, jit

LOOP_WEIGHT = 8**-0.5
"""This share of the area that two steps' noises span has the variance of the loops."""
SUMS = {"fastmath": {"reassoc", "contract"}, **INNER_LOOP}


class Latest(NamedTuple):
    """Each neuron at the end of the last step."""

    x: Array
    force: Array
    divergence: Array  # F'
    heat: Array  # given off so far
    noise: Array  # in that step
    change: Array  # of u / tau in that step


class Constants(NamedTuple):
    """What the heat needs to know of a step, and of each neuron."""

    dt: float
    leak: Array  # 1 / tau
    diagonal: Array  # of W
    temperature: Array
    coldness: Array  # its inverse, which is infinite without noise
    b: Array  # as in the scheme
    kick: Array
    stretch: Array  # from the scheme's noise to sigma dB


@jit(**SUMS)
def add_heat(
    now: Latest, step: Constants, block: Any, flips: Any, kept: Any, totals: Array
) -> tuple[float, int]:
    """Bring `now` to the end of a block, with a row of `totals` for each `kept` step.

    The random `flips` set the loops' sign in each step. That leaves them uncorrelated
    with the area that the steps themselves enclose.

    Return the largest correction to a prediction, which tells where the step is most
    in doubt, and its place in the block.
    """
    largest, place, row = -1.0, 0, 0
    for n in range(len(block.normals)):
        x, pull, slope = (
            block.samples[0, n, 0],
            block.samples[1, n, 0],
            block.samples[2, n, 0],
        )
        gain, normals = block.gains[min(n, len(block.gains) - 1)], block.normals[n, 0]
        weight, correction = -LOOP_WEIGHT if flips[n] else LOOP_WEIGHT, 0.0
        for i in range(len(x)):
            leak, before = step.leak[i], now.force[i]
            F, noise = leak * pull[i], step.kick[i] * normals[i]
            divergence = leak * (gain * step.diagonal[i] * slope[i] - 1)
            change = F - before + leak * (x[i] - now.x[i])
            rates = F**2 + before**2
            rates += step.temperature[i] * (divergence + now.divergence[i])
            # This is how F at the end of a step responds to that step's noise.
            response = divergence - step.b[i] * (divergence + leak)
            kicks = (F + before) * noise - step.kick[i] ** 2 * response
            loops = (
                weight
                * step.stretch[i]
                * (now.change[i] * noise - change * now.noise[i])
            )
            now.heat[i] += step.dt * rates / 2 + step.stretch[i] * (kicks / 2 + loops)
            correction += (change - now.change[i]) ** 4
            now.x[i], now.force[i], now.divergence[i] = x[i], F, divergence
            now.noise[i], now.change[i] = noise, change
        if correction > largest:
            largest, place = correction, n
        if kept[n]:
            add_up(now, step.coldness, totals[row])
            row += 1
    return largest, place


@jit(**SUMS)
def add_up(now: Latest, coldness: Array, totals: Array) -> None:
    """Set `totals` to the means of the heat, its entropy, and the entropy flow."""
    heat = entropy = flow = 0.0
    for i in range(len(coldness)):
        given, power = now.heat[i], now.force[i] ** 2
        heat += given
        entropy += coldness[i] * given if given else 0.0
        flow += (coldness[i] * power if power else 0.0) + now.divergence[i]
    totals[0], totals[1] = heat / len(coldness), entropy / len(coldness)
    totals[2] = flow / len(coldness)

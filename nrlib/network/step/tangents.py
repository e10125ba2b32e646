"""Keep tangent vectors apart and in range, and count how much they have grown.

Several vectors are made orthonormal, each against those before it. The logarithms of
their factors add up to the Lyapunov exponents.

A lone vector is scaled on each strongly connected component by itself. One that passed
from component to component would grow for as long as the journey took, and then stop.
"""

import math

import numpy as np

from ..._checks import Array
from ..._jit import INNER_LOOP, jit
from ..model import Model

LARGEST_SKEW, LARGEST_LOG = 200, 20
"""Between two rescalings a vector may cancel against others, and the logarithm of its
length may change, by this much. More would be too much for float32."""
DUST = 1e-20
"""A trace of every direction stays in a frame, in case one of them comes to lead."""


class Tangents:
    """`interval` is the number of steps that the vectors can go between rescalings."""

    def __init__(self, model: Model, vectors: int) -> None:
        self.vectors, self.interval, self.columns = vectors, 8, vectors
        self._N = model.N
        if vectors == 1:
            self._component = model.component
            self.columns = int(model.component.max()) + 1

    def first(self, chains: int, rng: np.random.Generator) -> Array:
        """Return orthonormal vectors at random, as (chain, vector, neuron)."""
        frames = rng.standard_normal((1, chains, self.vectors, self._N))
        self._dust = DUST * frames[0]
        self._orthonormalise(frames)
        return frames[0]

    def rescale(self, frames: Array, steps: int) -> Array | None:
        """Rescale after so many steps, and return each logarithm as (chain, column).

        Return None if that was too late, and the steps have to be taken again.
        """
        logs, skews = self._orthonormalise(frames)
        used = np.abs(logs).max() / LARGEST_LOG, skews.max() / math.log(LARGEST_SKEW)
        strain = np.max(used)
        if not strain <= 1 and steps > 1:
            self.interval = steps // 2
            return None
        if strain < 0.6:
            self.interval = max(self.interval, int(0.6 * steps / max(strain, 0.1)) + 1)
        return logs

    @np.errstate(all="ignore")
    def _orthonormalise(self, frames: Array) -> tuple[Array, Array]:
        """Also give the logarithm of how far each vector cancelled against others."""
        logs, skews = np.zeros((2, frames.shape[1], self.columns))
        for chain in range(frames.shape[1]):
            fields = tuple(frames[:, chain])
            if self.vectors == 1:
                _scale_components(fields, self._component, logs[chain])
            else:
                _gram_schmidt(fields, logs[chain], skews[chain])
                frames[0, chain] += self._dust[chain]
        return logs, skews


@jit(**INNER_LOOP)
def _scale_components(fields: tuple[Array, ...], component: Array, logs: Array) -> None:
    """Give the first field length 1 on each component, and scale the others alike."""
    for i in range(len(component)):
        logs[component[i]] += fields[0][0, i] ** 2
    for k in range(len(logs)):
        logs[k] = 1 / np.sqrt(logs[k])
    for field in fields:
        for i in range(len(component)):
            field[0, i] *= logs[component[i]]
    for k in range(len(logs)):
        logs[k] = -np.log(logs[k])


@jit(fastmath={"reassoc", "contract"}, **INNER_LOOP)
def _gram_schmidt(fields: tuple[Array, ...], logs: Array, skews: Array) -> None:
    """Make the first field's rows orthonormal, and combine the others' rows alike."""
    v = fields[0]
    for j in range(len(v)):
        before = _dot(v[j], v[j])
        for earlier in range(j):
            overlap = _dot(v[j], v[earlier])
            for field in fields:
                _subtract(field[j], overlap, field[earlier])
        after = _dot(v[j], v[j])
        for field in fields:
            for i in range(v.shape[1]):
                field[j, i] *= 1 / np.sqrt(after)
        logs[j], skews[j] = np.log(after) / 2, np.log(before / after) / 2


@jit(fastmath={"reassoc", "contract"}, **INNER_LOOP)
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit(fastmath={"contract"}, **INNER_LOOP)
def _subtract(values: Array, share: float, others: Array) -> None:
    for i in range(len(values)):
        values[i] -= share * others[i]

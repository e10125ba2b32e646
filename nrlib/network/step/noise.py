"""The noise of all chains, as a function of a seed and of the step's number."""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from ..._jit import jit
from ..fast.normals import normals


@dataclass(frozen=True)
class Noise:
    """Standard normal numbers, with this `shape` of (chain, neuron) in each step."""

    seed: int
    shape: tuple[int, int]

    def draw(self, first: int, steps: int) -> Array:
        """Return those of so many steps, from number `first` on."""
        size = self.shape[0] * self.shape[1]
        return normals(self.seed, first * size, steps * size).reshape(-1, *self.shape)

    def split(self, parts: int, fade: Array) -> "Noise":
        """Return noise for `parts` times as many steps, which adds up to this one.

        Each neuron keeps the share `fade` of a kick over one of the shorter steps.
        """
        fades = fade ** np.arange(parts)[::-1, None]
        shares = fades / np.sqrt(np.sum(fades**2, axis=0))
        return SplitNoise(self.seed + 1, self.shape, self, shares)


@dataclass(frozen=True)
class SplitNoise(Noise):
    """Its own seed fills in the detail of the `whole` steps."""

    whole: Noise
    shares: Array

    def draw(self, first: int, steps: int) -> Array:
        parts = len(self.shares)
        start, skipped = divmod(first, parts)
        count = -(-(skipped + steps) // parts)
        detail = super().draw(start * parts, count * parts)
        whole = self.whole.draw(start, count)
        return bridge(whole, detail, self.shares)[skipped : skipped + steps]


@jit(error_model="numpy")
def bridge(whole: Array, detail: Array, shares: Array) -> Array:
    """Shift independent normals so that they add up to `whole`: a Brownian bridge.

    `detail` has a row for each part of each step, and `shares` a weight for each part
    and neuron. The squares of those add up to 1, so the result is still independent.
    Both `whole` and `detail` are overwritten.
    """
    parts = len(shares)
    for step in range(len(whole)):
        for chain in range(whole.shape[1]):
            misfit = whole[step, chain]
            for part in range(parts):
                for i in range(len(misfit)):
                    misfit[i] -= shares[part, i] * detail[step * parts + part, chain, i]
            for part in range(parts):
                for i in range(len(misfit)):
                    detail[step * parts + part, chain, i] += shares[part, i] * misfit[i]
    return detail

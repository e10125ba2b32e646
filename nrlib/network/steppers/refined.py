"""The plain stepper on shorter steps, with the noise of the longer ones."""

import copy

import numpy as np

from ..._checks import Array
from .plain import PlainStepper


class RefinedStepper(PlainStepper):
    """Cuts each step of `usual` into `parts`, whose noise adds up to that of the step.

    This is a Brownian bridge. It lets two paths share their noise, though only one of
    them needs a short step.
    """

    def __init__(self, usual: PlainStepper, parts: int) -> None:
        vars(self).update(vars(usual.twin(usual.dt / parts)))
        # A step's noise is the sum of its parts, each faded by the time that follows.
        fades = self.scheme().fade ** np.arange(parts)[::-1, None]
        self._shares = fades / np.sqrt(np.sum(fades**2, axis=0))
        self._detail = np.random.default_rng(copy.deepcopy(self.rng).integers(2**63))
        self._ready = np.empty((0, self.model.N))

    def normals(self, count: int) -> Array:
        """Return standard normal numbers for the next `count` short steps."""
        parts, N = self._shares.shape
        if parts == 1:
            return super().normals(count)
        whole = super().normals(max(0, -((len(self._ready) - count) // parts)))
        fresh = self._bridge(whole, self._shares)
        ready = np.concatenate([self._ready, fresh.reshape(-1, N)])
        self._ready = ready[count:]
        return ready[:count]

    def _bridge(self, whole: Array, shares: Array) -> Array:
        """Draw normals (step, part, neuron) that add up to `whole` in these shares."""
        fresh = self._detail.standard_normal((len(whole), *shares.shape))
        misfit = whole - np.einsum("spi,pi->si", fresh, shares)
        return fresh + misfit[:, None] * shares

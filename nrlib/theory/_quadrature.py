"""Gauss-Legendre rules: integrals, running integrals and interpolation."""

import functools

import numpy as np
from numpy.polynomial import legendre

from .._checks import Array


def doubling(low: float, high: float) -> Array:
    """Return the edges 0, ..., high/4, high/2, high; the first piece ends by `low`.

    Such pieces resolve a feature at the origin of any width above `low`.
    """
    halvings = max(0, int(np.ceil(np.log2(high / low))))
    return np.append(0.0, high * 2.0 ** np.arange(-halvings, 1))


class Gauss:
    """The `nodes` and `weights` on [0, 1]. A polynomial is its values at the nodes."""

    def __init__(self, order: int) -> None:
        nodes, weights = legendre.leggauss(order)
        self.order, self.nodes, self.weights = order, (nodes + 1) / 2, weights / 2
        self._fit = np.linalg.inv(legendre.legvander(nodes, order - 1))
        self._integrals = legendre.legint(self._fit, lbnd=-1, scl=0.5)
        self.running = self.integrate(self.nodes)

    def interpolate(self, z: Array) -> Array:
        """Return the map from values at the nodes to values at `z`."""
        return legendre.legvander(2 * z - 1, self.order - 1) @ self._fit

    def integrate(self, z: Array) -> Array:
        """Return the map from values at the nodes to the integral from 0 to `z`."""
        at_zero = (-1) ** np.arange(self.order + 1)  # subtracted, so that 0 is exact
        return (legendre.legvander(2 * z - 1, self.order) - at_zero) @ self._integrals


gauss = functools.cache(Gauss)


class Pieces:
    """`order` nodes between each pair of `edges`. A function is its values there."""

    def __init__(self, edges: Array, order: int) -> None:
        self.edges, self._rule = edges, gauss(order)
        self._widths = np.diff(edges)[:, None]
        self._weights = self._widths * self._rule.weights
        self.nodes = (edges[:-1, None] + self._widths * self._rule.nodes).ravel()
        self.weights = self._weights.ravel()

    def from_start(self, values: Array) -> Array:
        """Return the integral from the first edge to each node."""
        values = values.reshape(self._weights.shape)
        totals = np.cumsum((values * self._weights).sum(axis=1))
        before = np.append(0.0, totals[:-1])[:, None]
        return (before + self._widths * (values @ self._rule.running.T)).ravel()

    def to_end(self, values: Array) -> Array:
        """Return the integral from each node to the last edge."""
        mirror = Pieces(-self.edges[::-1], self._rule.order)
        return mirror.from_start(values[::-1])[::-1]

    def interpolate(self, values: Array, x: Array) -> Array:
        """Return the function at points `x` that lie within the edges."""
        piece = np.searchsorted(self.edges[1:-1], x)
        z = (x - self.edges[piece]) / self._widths[piece, 0]
        maps = self._rule.interpolate(z).reshape(*np.shape(x), self._rule.order)
        return np.vecdot(maps, values.reshape(self._weights.shape)[piece])

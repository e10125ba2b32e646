"""Polynomials and quadrature rules on one slab of time, scaled to [0, 1]."""

import numpy as np

from .._checks import Array
from ._quadrature import Gauss, gauss


class Rule(Gauss):
    """Gauss `nodes`, and finer rules for functions with a cusp on the diagonal.

    The `lags` crowd towards 0 as squares do, which makes a square root smooth. The
    pairs (`late`, `early`) cover the triangle below the diagonal with those lags.
    """

    def __init__(self, order: int) -> None:
        super().__init__(order)
        roots = gauss(2 * order + 4)
        self.lags, self.lag_weights = roots.nodes**2, 2 * roots.nodes * roots.weights
        self._after = self._projection(self.lags, self.lag_weights)
        self._before = self._projection(1 - self.lags, self.lag_weights)

        positions, weights = gauss(order + 2).nodes, gauss(order + 2).weights
        self.early = np.outer(1 - self.lags, positions).ravel()
        self.late = self.early + np.repeat(self.lags, len(positions))
        areas = np.outer((1 - self.lags) * self.lag_weights, weights).ravel()
        self._late = self._projection(self.late, areas)
        self._early = self._projection(self.early, np.ones_like(areas))

    def respond(self, z: Array, width: float) -> Array:
        """Return the map from (y at 0, u at the nodes) to y at `z`, if y' = u - y."""
        system = np.eye(self.order) + width * self.running
        from_u = width * self.integrate(z) @ np.linalg.inv(system)
        return np.concatenate([1 - from_u.sum(axis=-1, keepdims=True), from_u], axis=-1)

    def project_corner(self, values: Array) -> Array:
        """Project `values`, given on the grid `lags` by ``1 - lags``, on the nodes."""
        return self._after.T @ values @ self._before

    def project_triangle(self, values: Array) -> Array:
        """Project a symmetric function, given at (`late`, `early`), on the nodes."""
        half = self._late.T * values @ self._early
        return half + half.T

    def _projection(self, z: Array, weights: Array) -> Array:
        return self.interpolate(z) * weights[:, None] / self.weights

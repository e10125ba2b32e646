"""SciPy's SLSQP on the logarithms of a `HeatGrid`'s two values."""

import math
from typing import Any

import numpy as np

from ..._checks import Array
from ..._progress import Progress
from .grid import HeatGrid

LEAST_J = 1e-6
"""The grid's gradients need a positive J. This little stands for 0."""
USUAL_ITERATIONS = 60
HEAT, RISE = range(2)


class Optimiser:
    """Moves J at the knots, up to `most`. `trouble` is empty after a success."""

    def __init__(
        self, grid: HeatGrid, most: float, iterations: int, progress: Progress
    ) -> None:
        self.grid, self.most, self.trouble = grid, most, ""
        self.iterations, self.progress = iterations, progress

    def logs(self, J: Array) -> Array:
        """Return the logarithms of the heat and of the rise in C."""
        return np.log(self.grid.values(J.clip(LEAST_J, self.most)))

    def scaled_to(self, J: Array, rise: float) -> Array:
        """Scale a protocol until it gives this rise, or is at the limit throughout."""
        from scipy.optimize import brentq

        def miss(log: float) -> float:
            return self.logs(shape * math.exp(log))[RISE] - math.log(rise)

        shape, low = np.maximum(J / max(J.max(), LEAST_J), 0.01), math.log(LEAST_J)
        log = high = math.log(100 * self.most)
        if miss(high) > 0:
            log = brentq(miss, low, high, xtol=1e-3) if miss(low) < 0 else low
        return (shape * math.exp(log)).clip(LEAST_J, self.most)

    def most_active(self, J: Array) -> Array:
        """Return the J with the highest final C that this one leads to."""
        return self._minimise(J, np.array([0, -1]), None)

    def least_heat(self, J: Array, rise: float) -> Array:
        """Return the J with the least heat for this rise that this one leads to."""
        return self._minimise(J, np.array([1, 0]), rise)

    def _minimise(self, J: Array, weights: Array, rise: float | None) -> Array:
        from scipy.optimize import LinearConstraint, minimize

        # SLSQP's first guess is that all variables bear alike on the heat. A knot's
        # share goes with the time around it, and with <u^2> / J^2 there.
        grid, J = self.grid, J.clip(LEAST_J, self.most)
        heat = math.exp(self.logs(J)[HEAT])
        power = np.interp(grid.knots, grid.times, grid.U.diagonal())
        unit = J / (3 * np.sqrt(np.gradient(grid.knots) * power / heat))

        def slopes(x: Array) -> Array:
            values = np.exp(self.logs(x * unit))
            return grid.gradients() * unit / values[:, None]

        target: dict[str, Any] = {
            "type": "eq",
            "fun": lambda x: self.logs(x * unit)[RISE] - math.log(rise or 1),
            "jac": lambda x: slopes(x)[RISE],
        }
        self.progress.expect(USUAL_ITERATIONS)
        # SciPy warns whenever rounding takes x past a bound, but not past a constraint.
        limits = LinearConstraint(np.eye(len(J)), LEAST_J / unit, self.most / unit)
        result = minimize(
            lambda x: weights @ self.logs(x * unit),
            J / unit,
            jac=lambda x: weights @ slopes(x),
            constraints=[limits, target] if rise else [limits],
            method="SLSQP",
            callback=lambda x: self.progress(1),
            options={"maxiter": self.iterations, "ftol": 1e-6},
        )
        self.trouble = "" if result.success else result.message
        J = np.minimum(result.x * unit, self.most)
        return np.where(J > 2 * LEAST_J, J, 0)

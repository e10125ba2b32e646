"""The largest Lyapunov exponent, from the ground state of a Schroedinger problem.

The state solves psi'' = (kappa^2 - well) psi in the lag, is even, has no node and
decays as exp(-kappa lag). Then (1 + lambda)^2 = gain^2 + kappa^2.
"""

import functools
import math

import numpy as np

from ..._checks import Array
from ..._jit import jit
from .._quadrature import Pieces, gauss
from .orbit import Orbit

_CELLS = Pieces(np.linspace(0, 1, 41), 2)
"""How each of the orbit's pieces is cut up."""


@jit()
def _slope_at_zero(kappa: float, lag: Array, depth: Array) -> float:
    """Return psi'/psi at lag 0, or infinity if psi has a node.

    Start from exp(-kappa lag), outside the well, and carry psi'/psi back with
    fourth-order Magnus steps. `lag` and `depth` hold the shares of each cell's two
    Gauss points in the integrals of 1 and of the well. A positive result means that
    kappa is too small.
    """
    slope = -kappa
    for i in range(len(lag) - 1, -1, -1):
        near = kappa**2 * lag[i, 0] - depth[i, 0]
        far = kappa**2 * lag[i, 1] - depth[i, 1]
        length, force = lag[i, 0] + lag[i, 1], near + far
        twist = (lag[i, 1] * near - lag[i, 0] * far) / np.sqrt(3)
        square = twist**2 + length * force
        phase = np.sqrt(abs(square)) + 1e-300
        factor = (np.tanh(phase) if square > 0 else np.tan(phase)) / phase
        psi = 1 - factor * (twist + length * slope)
        if psi <= 0:
            return np.inf
        slope = (slope - factor * (force - twist * slope)) / psi
    return slope


@functools.cache
def _to_cells(order: int) -> Array:
    """Return the map from a piece's values to each Gauss point's share of their sum."""
    return gauss(order).interpolate(_CELLS.nodes).T * _CELLS.weights


def largest_exponent(orbit: Orbit) -> float:
    """Return lambda, by Brent's method for kappa."""
    from scipy.optimize import brentq

    widths = np.diff(orbit.pieces.edges)[:, None]
    rows = np.reshape([orbit.pace, orbit.pace * orbit.well], (2, len(widths), -1))
    lag, depth = (widths * rows @ _to_cells(rows.shape[2])).reshape(2, -1, 2)
    # No well binds more tightly than a delta function of the same area.
    kappa, high = 0.0, 2 * np.abs(depth).sum()

    def miss(kappa: float) -> float:
        return math.atan2(_slope_at_zero(kappa, lag, depth), high)

    negligible = 1e-13 * orbit.gain * orbit.final_rate + 1e-300
    if high > negligible and miss(0.0) > 0:
        kappa = brentq(miss, 0, high, xtol=negligible, rtol=1e-13, maxiter=1000)
    # This is sqrt(gain^2 + kappa^2) - 1, in a form that keeps its digits near 0.
    return (kappa**2 - orbit.final_rate**2) / (1 + np.hypot(orbit.gain, kappa))

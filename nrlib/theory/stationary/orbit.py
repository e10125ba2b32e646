"""The autocorrelation as the orbit of a particle in the potential V (Eq. 13).

The coordinate is y, with C = C0 sech(y): the orbit is smooth in it at both ends,
with or without noise. Everything follows from the well

    well(y) = J^2 Cov[f'(eta(0)), f'(eta(tau))].

By Price's theorem V'' is the well less a constant, so V is a double integral of it.
The particle has zero energy, and so decays at the rate -C'/C = sqrt(-2 V) / C.
"""

import functools
import math

import numpy as np

from ..._checks import Array
from ..._transfer import Sigmoid
from .._quadrature import Pieces, doubling

_END = 14.0  # beyond this y the well is below 1e-11 of its scale
_MAX_VARIANCE = 1e14


class _Slopes:
    """Averages of f' at two Gaussians, whose spread is from half the `widest` up to it.

    If they correlate by cos(angle), they are h sin(a) and h sin(angle - a) in polar
    coordinates. All fine structure then lies near h = 0 and a = 0, where the pieces
    crowd. Only the weight of each h depends on the spread, so a is averaged out once.
    """

    def __init__(self, transfer: Sigmoid, widest: float) -> None:
        finest = 1 / (1 + widest)
        self.angles = Pieces(doubling(finest / 2, np.pi / 2), 14)
        self._radius = Pieces(widest * doubling(finest / 2, 9.0), 12)
        turn, h = Pieces(doubling(finest, 1.0), 12), self._radius.nodes
        # A slope near 1 would lose its variation to rounding. 1 - slope varies alike.
        f = transfer.deficit if widest <= 1 else transfer.slope

        def sector(angle: float) -> Array:
            a = angle / 2 * turn.nodes[:, None]
            product = f(h * np.sin(a)) * f(h * np.sin(angle - a))
            return angle / np.pi * turn.weights @ product

        self._slope, self._varying = transfer.slope(h), f(h)
        pairs = [sector(angle) + sector(np.pi - angle) for angle in self.angles.nodes]
        self._pairs = np.array(pairs)

    def at(self, spread: float) -> tuple[float, Array]:
        """Return <f'>, and Cov[f', f'] at each of the `angles`."""
        r = self._radius.nodes / spread
        gauss = self._radius.weights / spread * np.exp(-(r**2) / 2)
        mean, level = gauss @ self._slope, gauss @ self._varying
        pairs = self._pairs @ (gauss * r) / (gauss @ r)
        return mean / gauss.sum(), pairs - (level / gauss.sum()) ** 2


_slopes = functools.lru_cache(maxsize=128)(_Slopes)


class Orbit:
    """The path of C from C0 > 0 down to 0.

    Attributes
    ----------
    gain : J <f'>.
    final_rate : the rate of decay at long lags, sqrt(1 - gain^2).
    pieces : nodes in y that resolve the orbit.
    well, pace : J^2 Cov[f', f'] and d(lag)/dy at those nodes.
    """

    def __init__(self, transfer: Sigmoid, J: float, sigma: float, C0: float) -> None:
        self.J, self.C0 = J, C0
        self._first_rate = sigma**2 / (2 * C0)  # Eq. 15
        finest = min(1.0, self._first_rate or 1.0) / 4
        if np.isinf(J):
            self.gain = np.sqrt(2 / (np.pi * C0))
        else:
            finest = min(finest, self._tabulate_well(transfer))
        edges = np.append(doubling(finest, 1.0), np.arange(2, _END + 1))
        self.pieces = Pieces(edges, 16)
        self.well = self._well_at(self.pieces.nodes)
        self._growth = self._integrate_well()
        self.final_rate = float(self.rate(np.array(_END)))
        rates = np.sqrt(self._first_rate**2 + np.abs(self._growth))
        self.pace = np.tanh(self.pieces.nodes) / rates
        self._lags = self.pieces.from_start(self.pace)

    def _tabulate_well(self, transfer: Sigmoid) -> float:
        """Set the gain and the well's table, and return the width of its peak."""
        spread = self.J * np.sqrt(self.C0)
        if spread > np.sqrt(_MAX_VARIANCE):
            raise ValueError(
                f"J={self.J:g} is too large here: J^2 times the second moment must "
                f"be at most {_MAX_VARIANCE:g}, or J must be inf"
            )
        spread = max(spread, 1e-60)
        slopes = _slopes(transfer, 2.0 ** math.ceil(math.log2(spread)))
        self._angles, (mean, covariance) = slopes.angles, slopes.at(spread)
        self.gain, self._well = self.J * mean, self.J**2 * covariance
        return 0.5 / (1 + spread)

    def _integrate_well(self) -> Array:
        """Return the growth of rate^2 from y = 0 to each node.

        With c = sech(y) and P the double integral of the well from c = 0, rate^2 is
        a constant less 2 P / c^2. Integrating its derivative from y = 0 keeps its
        digits where it is small.
        """
        y = self.pieces.nodes
        c, tanh = 1 / np.cosh(y), np.tanh(y)
        once = self.pieces.to_end(self.well * c * tanh)
        twice = self.pieces.to_end(once * c * tanh)
        return self.pieces.from_start(2 * tanh * (once / c - 2 * twice / c**2))

    def _well_at(self, y: Array) -> Array:
        """Return J^2 Cov[f', f'] at y > 0."""
        if np.isinf(self.J):  # f' is a delta function
            return self.gain**2 * (1 / np.tanh(y) - 1)
        return self._angles.interpolate(self._well, np.arctan(np.sinh(y)))

    def rate(self, y: Array) -> Array:
        """Return -C'/C."""
        growth = self.pieces.interpolate(self._growth, np.minimum(y, _END))
        return np.sqrt(self._first_rate**2 + np.where(y > 0, np.abs(growth), 0))

    def potential(self, C: Array) -> Array:
        """Return V at 0 <= C <= C0."""
        y = np.arccosh(1 / np.clip(C / self.C0, 1 / np.cosh(_END), 1))
        return 0.0 - (C * self.rate(y)) ** 2 / 2

    def autocorrelation(self, lags: Array) -> Array:
        """Return C at lags >= 0, by Newton's method on the lag as a function of y."""
        nodes, first, last = self.pieces.nodes, self._lags[0], self._lags[-1]
        inner = np.clip(lags, first, last)
        y = np.interp(inner, self._lags, nodes)
        for _ in range(4):
            miss = self.pieces.interpolate(self._lags, y) - inner
            y = y - miss * self.rate(y) / np.tanh(y)
        # Before the first node ln C is quadratic in the lag, after the last linear.
        early = np.minimum(lags, first)
        bend = np.log1p(2 * np.sinh(nodes[0] / 2) ** 2) - self._first_rate * first
        start = np.exp(-self._first_rate * early - bend * (early / first) ** 2)
        tail = np.exp(-self.final_rate * np.clip(lags - last, 0, 1e300))
        return self.C0 * np.where(lags < first, start, tail / np.cosh(y))

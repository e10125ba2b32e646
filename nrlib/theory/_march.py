"""March the two-time mean field through time, one slab of Gauss nodes at a time.

The neuron is a sum of independent parts: x(0) e^-t, filtered noise, and the response
y to its input, y' = -y + u. The first two have a known correlation, so only <y y'> is
sought. On a slab, u is replaced by its projection on polynomials, and y follows from
the slab's state: y at its left edge, then u at its nodes. The unknowns are the
covariances of these states. A `row` holds those of the newest slab with every slab,
and needs only the row before it.

<u u'> has a cusp at t = t', as sharp as a square root when the noise is strong, so the
integrals that touch the diagonal use points that crowd towards it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._checks import Array
from ._collocation import Rule
from ._mixture import Mixture

NEW, OLD = -1, -2  # the newest slab, and the one before it


class Points(NamedTuple):
    """Times, each with the map from the state of its slab to y."""

    times: Array
    response: Array


class March:
    """The slabs solved so far, with polynomials of one `order`."""

    def __init__(
        self, J: float, sigma: float, start: float, mixture: Mixture, order: int
    ) -> None:
        self.J, self.sigma, self.start, self.mixture = J, sigma, start, mixture
        self.rule = Rule(order)
        self.edges = [0.0]
        self.exits = np.empty((0, order + 1))  # from each state to y at the right edge
        self.nodes = Points(np.empty((0, order)), np.empty((0, order, order + 1)))
        self.moments = np.empty((0, order))  # C(t, t) at the nodes
        self.row = self.last_row = np.empty((0, order + 1, order + 1))

    def advance(self, duration: float, tolerance: float) -> bool:
        """Add a slab, and say whether its <u u'> iterated to self-consistency."""
        self.edges.append(min(self.edges[-1] + self._next_width(), duration))
        self.exits = np.vstack([self.exits, self.points(np.ones(1)).response])
        drive = _extrapolate(self.row[:, 1:, 1:], self.last_row[:, 1:, 1:])
        self.last_row = self.row
        update = self._updater()
        self.row = self._assemble(drive)
        for _ in range(100):
            drive, previous = update(), drive
            self.row = self._assemble(drive)
            change = np.abs(drive - previous).max(axis=(1, 2))
            size = np.abs(drive).max(axis=(1, 2)) + 1e-280
            if settled := bool((change <= tolerance * size).all()):
                break
        new = self.points(self.rule.nodes[None])
        self.nodes = Points(*map(np.concatenate, zip(self.nodes, new, strict=True)))
        self.moments = np.vstack([self.moments, self._moment(new, NEW)])
        return settled

    def points(self, z: Array, slab: int = NEW) -> Points:
        """Return the points at the fractions `z` of a slab."""
        left, width = self.edges[slab - 1], self.edges[slab] - self.edges[slab - 1]
        return Points(left + width * z, self.rule.respond(z, width))

    def correlation(self, now: Points, then: Points, blocks: Array) -> Array:
        """Return C for all pairs of points, from the covariance of their states."""
        driven = now.response @ blocks @ then.response.mT
        return self._free(now.times[..., None], then.times[..., None, :]) + driven

    def squared_force(self, z: Array) -> Array:
        """Return <u^2> - 2 <u y> + C(t, t) at the fractions `z` of the newest slab."""
        lags, now = self.rule.lags, self.points(z[:, None])
        # <u y> integrates e^(s - t) <u(t) u(s)> over two slabs and all before them.
        spans = [
            (NEW, self.points(z[:, None] * (1 - lags)), now.times - self.edges[-2])
        ]
        overlap = np.zeros_like(z)
        if len(self.row) > 1:
            spans += [(OLD, self.points(1 - lags, OLD), np.diff(self.edges[-3:-1]))]
            overlap += self.rule.interpolate(z) @ self.row[OLD, 1:, 0]
            overlap *= np.exp(self.edges[-3] - now.times[:, 0])
        for slab, then, length in spans:
            integrand = (
                np.exp(then.times - now.times) * self._near(now, then, slab)[:, 0]
            )
            overlap += length * integrand @ self.rule.lag_weights
        power = self._near(now, now, NEW)[:, 0, 0]
        return power - 2 * overlap + self._moment(now, NEW)[:, 0]

    def _next_width(self) -> float:
        """Resolve the growth of C, and the first moments in which noise saturates u."""
        moment = self.moments[-1, -1] if len(self.moments) else self.start
        gain = self.J * self.mixture.mean_slope(self.J**2 * moment)
        onset = 0.02 / (1 + self.J * min(1 + self.sigma, 10))
        return min(0.5, 1.5 / max(gain, 1), max(onset, self.edges[-1]))

    def _free(self, t: Array, s: Array) -> Array:
        """Return the part of C(t, s) due to x(0) and the noise."""
        built_up = -np.expm1(-2 * np.minimum(t, s)) * np.exp(-np.abs(t - s))
        return self.start * np.exp(-t) * np.exp(-s) + self.sigma**2 / 2 * built_up

    def _moment(self, points: Points, slab: int) -> Array:
        own = (self.row if slab == NEW else self.last_row)[-1]
        driven = np.vecdot(points.response @ own, points.response)
        return self._free(points.times, points.times) + driven

    def _drive(self, now: Points, then: Points, moment: Array, blocks: Array) -> Array:
        """Return <u u'> between new points and others, whose C(t, t) is `moment`."""
        return self.mixture.pair_average(
            self.J**2 * self._moment(now, NEW)[..., None],
            self.J**2 * moment[..., None, :],
            self.J**2 * self.correlation(now, then, blocks),
        )

    def _near(self, now: Points, then: Points, slab: int) -> Array:
        return self._drive(now, then, self._moment(then, slab), self.row[slab])

    def _assemble(self, drive: Array) -> Array:
        """Return the row of covariances that follows from its projected <u u'>."""
        from scipy.linalg import solve_banded

        row = np.pad(drive, ((0, 0), (1, 0), (1, 0)))
        if len(row) > 1:
            row[:-1, 0] = self.exits[-2] @ self.last_row
            row[-1, 0, 0] = row[-2, 0] @ self.exits[-2]
            # <u y> at each edge is its decayed value at the last, plus that slab's u.
            gained = np.einsum("bij,bj->bi", drive[:-1], self.exits[:-1, 1:])
            bands = [np.ones(len(gained)), -self.exits[1:, 0]]
            row[1:, 1:, 0] = solve_banded((1, 0), bands, gained)
            row[-1, 0, 1:] = row[-1, 1:, 0]
        return row

    def _updater(self) -> Callable[[], Array]:
        """Return a function that gives the projected <u u'> from the current row."""
        rule, count = self.rule, len(self.exits)
        nodes = self.points(rule.nodes)
        far = Points(self.nodes.times[:-1], self.nodes.response[:-1])
        triangle = self.points(rule.late[:, None]), self.points(rule.early[:, None])
        if count > 1:
            corner = self.points(rule.lags), self.points(1 - rule.lags, OLD)

        def update() -> Array:
            drive = np.empty((count, rule.order, rule.order))
            drive[:OLD] = self._drive(nodes, far, self.moments[:-1], self.row[:OLD])
            if count > 1:
                drive[OLD] = rule.project_corner(self._near(*corner, OLD))
            drive[NEW] = rule.project_triangle(self._near(*triangle, NEW).ravel())
            return drive

        return update


def _extrapolate(last: Array, before: Array) -> Array:
    """Guess the next row: exactly, if <u u'> is stationary or exponential in time."""
    if not len(before):
        return np.pad(last, ((1, 0), (0, 0), (0, 0)))
    ends = np.concatenate([last, last[-1:]])
    trend = ends / (np.abs(np.concatenate([before[:1], before, before[-1:]])) + 1e-280)
    return np.concatenate([last[:1], last]) * np.clip(trend, 0.1, 10)

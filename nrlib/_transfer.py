"""The transfer functions, shared by the theory and the simulator."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ._checks import Array

USUAL_INPUT = 30.0
"""Up to this size a function must be usable. Beyond it, only if a run goes there."""
CHECKED_INPUT = 1e6
"""Up to this size the slope is checked, and a kink is found exactly."""
LARGEST_MISFIT = 1e-3
"""How far a slope, or the table, may be off, relative to the function's size."""


@dataclass(frozen=True)
class Transfer:
    """A transfer function of your own, for a finite network or `solve_populations`.

    It must be continuous. It need not be odd, bounded or smooth.

    Attributes
    ----------
    function, slope
        The function and its derivative. Each maps a NumPy array to one of that shape.
        A slope that does not match the function is refused.

    Examples
    --------
    >>> import nrlib, numpy as np
    >>> leaky = nrlib.Transfer(
    ...     lambda h: np.where(h > 0, h, 0.1 * h), lambda h: np.where(h > 0, 1, 0.1)
    ... )
    >>> run = nrlib.simulate([[0.0]], 0, 30, transfer=leaky, bias=-2)
    >>> round(float(run.final_state[0]), 6)
    -0.2
    """

    function: Callable[[Array], Array]
    slope: Callable[[Array], Array]


@dataclass(frozen=True)
class Sigmoid(Transfer):
    """A smooth odd function with slope 1 at 0 that bends steadily towards 1.

    The solvers of the paper's own model need all of that.
    """

    deficit: Callable[[Array], Array]
    """1 - slope, written so that it keeps its digits near 0."""


TRANSFERS = {
    "tanh": Sigmoid(
        function=np.tanh,
        slope=lambda h: 1 / np.cosh(np.clip(h, -300, 300)) ** 2,
        deficit=lambda h: np.tanh(h) ** 2,
    ),
    "erf": Sigmoid(
        function=lambda h: special.erf(np.sqrt(np.pi) / 2 * h),
        slope=lambda h: np.exp(-np.pi / 4 * h**2),
        deficit=lambda h: -np.expm1(-np.pi / 4 * h**2),
    ),
    "linear": Transfer(np.positive, np.ones_like),
    "relu": Transfer(lambda h: np.maximum(h, 0), lambda h: np.heaviside(h, 1)),
    "softplus": Transfer(lambda h: np.logaddexp(h, 0), special.expit),
    "logistic": Transfer(special.expit, lambda h: special.expit(h) * special.expit(-h)),
}


def any_transfer(transfer: str | Transfer) -> Transfer:
    """Return the transfer function with this name, or the user's own."""
    if isinstance(transfer, Transfer):
        return transfer
    if not isinstance(transfer, str) or transfer not in TRANSFERS:
        raise ValueError(
            f"transfer must be one of {', '.join(TRANSFERS)}, or an "
            f"nrlib.Transfer(function, slope); got {transfer!r}"
        )
    return TRANSFERS[transfer]


def checked_transfer(transfer: str | Transfer) -> Transfer:
    """Do as `any_transfer`, and also check the slope of a user's own."""
    if (f := any_transfer(transfer)) is transfer:
        _check_slope(f)
    return f


def sigmoid(transfer: str) -> Sigmoid:
    """Return the transfer function with this name, if the theory can use it."""
    known = {name: f for name, f in TRANSFERS.items() if isinstance(f, Sigmoid)}
    if not isinstance(transfer, str) or transfer not in known:
        given = "a Transfer" if isinstance(transfer, Transfer) else repr(transfer)
        raise ValueError(
            f"transfer must be one of {', '.join(known)}, got {given}: this solver "
            "needs a smooth, odd and bounded function. solve_populations, simulate and "
            "measure take others"
        )
    return known[transfer]


def sample(function: Callable[[Array], Array], h: Array) -> Array:
    """Call a user's function, on inputs that may make it overflow."""
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(function(h.flatten()), np.float64)
            return np.broadcast_to(result, h.size).reshape(h.shape)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "the function and slope of a Transfer must each map a NumPy array to an "
            f"array of real numbers with its shape: {error}"
        ) from error


def _check_slope(transfer: Transfer) -> None:
    """Refuse a slope whose integral from 0 is not the function."""
    sizes = np.geomspace(1e-6, CHECKED_INPUT, 2**17) - 1e-6
    for h in sizes, -sizes:
        value = sample(transfer.function, h)
        slope = sample(transfer.slope, (h[1:] + h[:-1]) / 2)
        finite = np.isfinite(value[:-1]) & np.isfinite(value[1:]) & np.isfinite(slope)
        end = np.append(finite, False).argmin()
        if sizes[end] < USUAL_INPUT:
            raise ValueError(f"transfer is not finite near {h[end]:.3g}")
        widths, slope = np.diff(h)[:end], slope[:end]
        changes, rises = np.diff(value[: end + 1]), slope * widths
        # The midpoint rule errs by less than the change in slope times the width.
        blur = np.abs(np.diff(slope, append=slope[-1]) * widths)
        allowed = np.cumsum(LARGEST_MISFIT * np.abs(changes) + blur)
        allowed += 1e-6 * (abs(value[0]) + np.abs(changes[sizes[:end] < 3]).sum())
        allowed += 1e-12
        if (wrong := np.abs(np.cumsum(rises - changes)) > allowed).any():
            k = wrong.argmax()
            raise ValueError(
                f"the slope of transfer does not match its function: from 0 to "
                f"{h[k + 1]:.3g} the function changes by {value[k + 1] - value[0]:.4g},"
                f" but the slope adds up to {rises[: k + 1].sum():.4g}"
            )

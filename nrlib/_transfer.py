"""The transfer functions, shared by the theory and the simulator."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ._checks import Array


@dataclass(frozen=True)
class Transfer:
    """A transfer function of your own, for a finite network.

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

    The mean-field theory needs all of that.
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


def sigmoid(transfer: str) -> Sigmoid:
    """Return the transfer function with this name, if the theory can use it."""
    known = {name: f for name, f in TRANSFERS.items() if isinstance(f, Sigmoid)}
    if not isinstance(transfer, str) or transfer not in known:
        given = "a Transfer" if isinstance(transfer, Transfer) else repr(transfer)
        raise ValueError(
            f"transfer must be one of {', '.join(known)}, got {given}: the mean-field "
            "theory needs a smooth, odd and bounded function. simulate and measure "
            "take others"
        )
    return known[transfer]

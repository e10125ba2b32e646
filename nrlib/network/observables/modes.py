"""What a step does to the modes of the mean Jacobian, known without any trial."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..._checks import Array
from ..._transfer import any_transfer, sample
from ..model import Model
from ..model.stability import outer_eigenvalues
from ..step import Means
from .excursions import WEIGHTS, inputs

SLOW, SLOWEST = 0.2, 1e-3
"""A mode is barely damped below the first rate, and counts as damped at the second."""


def scheme_error(model: Model, rates: NDArray[np.complex128], dt: float) -> Array:
    """Return how far the step can move the growth of modes with these complex rates.

    The term in dt^2 is that of drawing a straight line through u. That in dt^3 comes
    from evaluating u at the predicted state, and is what damps a rotation.
    """
    coupling = rates + 1 / np.array([[model.tau.min()], [model.tau.max()]])
    line = np.abs((coupling * rates**2).real) / 12
    prediction = np.abs(coupling * rates) ** 2 / 2
    return np.max(line * dt**2 + prediction * dt**3, axis=0)


@np.errstate(all="ignore")
def resonance_bias(model: Model, means: Means, dt: float) -> float:
    """Return the largest relative bias in the variance of a barely damped mode.

    That is the error in its damping, over the damping. A slope that keeps changing, as
    in chaos, scrambles a mode's phase. So each counts for less as it varies more.
    """
    slopes = np.nan_to_num(sample(any_transfer(model.transfer).slope, inputs(means)))
    mean, square = (np.einsum("iz,z", s, WEIGHTS) for s in (slopes, slopes**2))
    steady = mean * np.maximum(2 - square / (mean**2 + 1e-150), 0)
    if not (steady := np.nan_to_num(steady)).any():
        return 0.0
    rates, errors = outer_eigenvalues(partial(model.tangent, steady), model.N)
    damping = np.maximum(np.abs(rates.real), errors + SLOWEST / model.tau.max())
    slow = damping < SLOW / model.tau.min()
    return float(np.max(scheme_error(model, rates, dt) / damping * slow))

"""How chains of a network move: the step, its noise, and its tangent vectors.

Read `stepper` first. `means` runs it, and averages over batches of steps.
"""

from .means import Means, Probe, advance
from .stepper import Overflow, Stepper

__all__ = ["Means", "Overflow", "Probe", "Stepper", "advance"]

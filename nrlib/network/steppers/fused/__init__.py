"""The plain stepper's fast twin. All low-level code is here, behind `FusedStepper`.

From the bottom up: `lanes` adds vectors to numba, `normals` and `kernel` compute with
them, `packing` lays W out for the kernel, `team` shares the kernel between threads, and
`stepper` gives it the interface of the plain stepper.
"""

from .stepper import FusedStepper

__all__ = ["FusedStepper"]

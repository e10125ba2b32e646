"""The plain stepper's fast twin. All low-level code is here, behind `FusedStepper`.

From the bottom up: `lanes` adds vectors to numba, and `strips` lays the state out in
them. `normals`, `products` and `kernel` compute with those. `packing` lays W out,
`team` shares the kernel between threads, and `stepper` gives it the interface of the
plain stepper.
"""

from .stepper import FusedStepper

__all__ = ["FusedStepper"]

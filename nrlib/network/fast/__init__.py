"""The stepper's compiled twin. All low-level code is here, and none need be read.

From the bottom up: `lanes` adds vectors to numba, and `strips` lays the state out in
them. `normals`, `tables`, `products` and `kernel` compute with those. `packing` lays W
out, `team` shares the kernel between threads, and `stepper` wraps it as a `Stepper`.
"""

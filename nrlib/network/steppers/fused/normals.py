"""Normal random numbers, from a generator for each neuron."""

from typing import Any

import numpy as np
from numba import float32, float64, int32

from .lanes import WIDTH, cast, copysign, inline, load, sqrt, store, view

# seeds[strip, copy, word, lane] holds a generator's four words, and a spare number.
WORDS = 6
SPARE, HAS_SPARE = 4, 5


@inline
def _random_bits(a: Any, b: Any, c: Any, counter: Any) -> Any:
    """Advance Doty-Humphrey's sfc32 generator: 32 random bits, and the new state."""
    bits = a + b + counter
    return bits, b ^ (b >> 9), c + (c << 3), ((c << 21) | (c >> 11)) + bits, counter + 1


@inline
def normal(seeds: Any, strip: int, copy: int) -> Any:
    """Draw a normal number for each neuron of a strip. They are made two at a time."""
    at = (strip * seeds.shape[1] + copy) * WORDS * WIDTH
    seeds[strip, copy, HAS_SPARE, 0] ^= 1
    if seeds[strip, copy, HAS_SPARE, 0]:
        drawn, spare = _box_muller(seeds, at)
        store(seeds, at + SPARE * WIDTH, view(spare, int32))
    else:
        drawn = view(load(seeds, at + SPARE * WIDTH), float32)
    return cast(drawn, float64)


@inline
def _box_muller(seeds: Any, at: int) -> Any:
    a, b = load(seeds, at), load(seeds, at + WIDTH)
    c, counter = load(seeds, at + 2 * WIDTH), load(seeds, at + 3 * WIDTH)
    first, a, b, c, counter = _random_bits(a, b, c, counter)
    second, a, b, c, counter = _random_bits(a, b, c, counter)
    store(seeds, at, a)
    store(seeds, at + WIDTH, b)
    store(seeds, at + 2 * WIDTH, c)
    store(seeds, at + 3 * WIDTH, counter)

    # Write a uniform number as m 2^-k with m^2 from 1/2 to 2; then ln m = 2 artanh z.
    root_half = 0x3F3504F3
    bits = view(cast((first >> 1) | 1, float32), int32) - root_half
    k = cast(31 - (bits >> 23), float32)
    m = view((bits & 0x7FFFFF) + root_half, float32)
    z = (m - 1) / (m + 1)
    zz = z * z
    log_m = z * (2 + zz * (2 / 3 + zz * (2 / 5 + zz * (2 / 7 + zz * (2 / 9)))))
    radius = sqrt(2 * (np.log(2) * k - log_m))

    # Taylor's series, for an angle from -pi/2 to pi/2. One more bit signs the cosine.
    angle = cast(second, float32) * (np.pi / 2**32)
    aa = angle * angle
    tail = 1 / 120 - aa * (1 / 5040 - aa * (1 / 362880 - aa * (1 / 39916800)))
    sine = angle * (1 - aa * (1 / 6 - aa * tail))
    tail = 1 / 720 - aa * (1 / 40320 - aa * (1 / 3628800 - aa * (1 / 479001600)))
    cosine = 1 - aa * (1 / 2 - aa * (1 / 24 - aa * tail))
    return radius * sine, copysign(radius * cosine, view(first << 31, float32))

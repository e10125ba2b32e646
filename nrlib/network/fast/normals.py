"""Normal random numbers: any stretch of the sequence that a seed names.

The sequence comes in pages, each from generators that are seeded with its number.
"""

import functools
from typing import Any

import numpy as np
from numba import float32, int32

from ..._checks import Array
from ..._jit import COMPILED, INNER_LOOP, jit
from .lanes import WIDTH, cast, copysign, inline, load, sqrt, store, view

PAGE = 4096


def normals(seed: int, start: int, count: int) -> Array:
    """Return so many standard normal numbers, from number `start` on."""
    first, skipped = divmod(start, PAGE)
    pages = np.empty((-(-(skipped + count) // PAGE), PAGE))
    if COMPILED:
        _fill(_key(seed), first, pages)
    else:
        for k, page in enumerate(pages):
            np.random.default_rng([seed, first + k]).standard_normal(out=page)
    return pages.ravel()[skipped : skipped + count]


@functools.lru_cache(64)
def _key(seed: int) -> Any:
    return np.random.SeedSequence(seed).generate_state(3 * WIDTH).view(np.int32)


@jit(nogil=True, **INNER_LOOP)
def _fill(key: Any, first: int, pages: Array) -> None:
    for k in range(len(pages)):
        a, b = load(key, 0) ^ (first + k), load(key, WIDTH) ^ ((first + k) >> 32)
        words = a, b, load(key, 2 * WIDTH), cast(1, int32)
        for _ in range(16):  # mix the page's number in
            words = _random_bits(words)[1]
        for at in range(k * PAGE, (k + 1) * PAGE, 2 * WIDTH):
            for_radius, words = _random_bits(words)
            for_angle, words = _random_bits(words)
            one, other = _box_muller(for_radius, for_angle)
            store(pages, at, one)
            store(pages, at + WIDTH, other)


@inline
def _random_bits(words: Any) -> Any:
    """Advance Doty-Humphrey's sfc32 generator: 32 random bits, and the new state."""
    a, b, c, counter = words
    bits = a + b + counter
    turned = (c << 21) | (c >> 11)
    return bits, (b ^ (b >> 9), c + (c << 3), turned + bits, counter + 1)


@inline
def _box_muller(first: Any, second: Any) -> Any:
    """Turn two random words into two normal numbers, in single precision."""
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

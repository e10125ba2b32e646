"""The product with W, for each way in which `packing` stores it.

A rounded W acts on the distance of its vector from a centre, and the centre's own
product is added to it, so rounding scales with the fluctuations and not with the state.
With 16-bit weights that distance is rounded to 16 bits too, and then joins the centre:
the integer product is exact, and what one step rounds off the next one makes up. The
stepper renews the centre's product when needed.
"""

from typing import Any

import numpy as np
from numba import float32, float64, int32
from numba.extending import overload

from .lanes import WIDTH, cast, dot_pairs, inline, load, rint, store, total
from .strips import CENTRE, CENTRE_INPUT, INPUT, ROW_SCALE, STRIP, Part, add, get, put

# The lengths of 16-bit rows and of the vector that they multiply. By Cauchy and
# Schwarz no product overflows 32 bits, with room for rounding up to N = 100,000.
ROW_LENGTH, VECTOR_LENGTH = 260_000, 8_000
TILE_BITS = 11
TILE = 2**TILE_BITS
"""The rows of a sparse tile. Their sums fit the level-1 cache."""
_INLINE: Any = {"forceinline": True, "error_model": "numpy"}


def products(weights: Any, sent: Any, part: Part, span: range) -> None:
    """Set INPUT on the strips of `span`, from the vectors `sent[row]`."""


@overload(products, jit_options=_INLINE)
def _by_storage(weights, sent, part, span):  # type: ignore[no-untyped-def]
    """Pick the inner loop as numba compiles. It wants the signatures unannotated."""
    loops = {"int32": _int16, "float32": _float32, "uint64": _tiles, "float64": _rows}
    return loops[weights[0].dtype.name]


def _times(weights: Any, factor: Any) -> Any:
    """Multiply 16 floats by a float, or 16 pairs of int16 by a pair."""


@overload(_times, jit_options=_INLINE)
def _by_factor(weights, factor):  # type: ignore[no-untyped-def]
    if factor == int32:
        return lambda weights, factor: dot_pairs(weights, factor)
    return lambda weights, factor: weights * factor


@inline
def _term(values: Any, at: int, vectors: Any, j: int, k: int, rows: int) -> Any:
    column = np.uintp(j + k // rows)
    return _times(load(values, at + (j + k // rows) * WIDTH), vectors[k % rows, column])


@inline
def _four_sums(values: Any, strip: int, vectors: Any, zero: Any, rows: int) -> Any:
    """Return four running sums, of which sum k belongs to vector k % rows."""
    at, s0, s1, s2, s3 = strip * values.shape[1] * WIDTH, zero, zero, zero, zero
    for j in range(0, values.shape[1], 4 // rows):
        s0 = s0 + _term(values, at, vectors, j, 0, rows)
        s1 = s1 + _term(values, at, vectors, j, 1, rows)
        s2 = s2 + _term(values, at, vectors, j, 2, rows)
        s3 = s3 + _term(values, at, vectors, j, 3, rows)
    return s0, s1, s2, s3


@inline
def strip_times(values: Any, strip: int, vectors: Any, zero: Any) -> Any:
    """Multiply a strip of `values` by 1, 2 or 4 vectors, and read it only once."""
    if len(vectors) == 4:
        return _four_sums(values, strip, vectors, zero, 4)
    if len(vectors) == 2:
        s0, s1, s2, s3 = _four_sums(values, strip, vectors, zero, 2)
        return s0 + s2, s1 + s3, zero, zero
    s0, s1, s2, s3 = _four_sums(values, strip, vectors, zero, 1)
    return (s0 + s1) + (s2 + s3), zero, zero, zero


@inline
def _finish(part: Part, row: int, strip: int, product: Any) -> Any:
    state, at = part.state, (row * part.state.shape[1] + strip) * STRIP
    h = product * get(state, strip * STRIP, ROW_SCALE) + get(state, at, CENTRE_INPUT)
    put(state, at, INPUT, h)
    return h


@inline
def _shorten(sent: Any, row: int, shorts: Any) -> Any:
    """Round `sent[row]` to whole multiples of a unit in `shorts`; return the unit."""
    N = sent.shape[1]
    squares = cast(0.0, float32)
    for j in range(row * N, (row + 1) * N, WIDTH):
        squares = squares + load(sent, j) * load(sent, j)
    unit = np.float32((np.sqrt(total(squares)) + 1e-16) / VECTOR_LENGTH)
    for j in range(row * N, (row + 1) * N, WIDTH):
        store(shorts, j, rint(load(sent, j) * (1 / unit)))
    return unit


def _int16(weights, sent, part, span):  # type: ignore[no-untyped-def]
    state, shorts, N = part.state, part.shorts, sent.shape[1]
    for row in range(len(sent)):
        part.room[row] = _shorten(sent, row, shorts)
    for strip in span:
        own = part.first + strip
        sums = strip_times(weights.values, own, part.pairs, cast(0, int32))
        for row in range(len(sent)):
            unit = np.float64(part.room[row])
            h = _finish(part, row, strip, cast(sums[row], float64) * unit)
            if row < part.seeds.shape[1]:
                at = (row * state.shape[1] + strip) * STRIP
                move = cast(load(shorts, row * N + own * WIDTH), float64) * unit
                add(state, at + CENTRE * WIDTH, move)
                put(state, at, CENTRE_INPUT, h)


def _float32(weights, sent, part, span):  # type: ignore[no-untyped-def]
    for strip in span:
        sums = strip_times(weights.values, part.first + strip, sent, cast(0, float32))
        for row in range(len(sent)):
            _finish(part, row, strip, cast(sums[row], float64))


def _tiles(weights, sent, part, span):  # type: ignore[no-untyped-def]
    entries, starts, room, strips = weights.values, weights.starts, part.room, len(span)
    for row in range(len(sent)):
        for top in range(0, strips, TILE // WIDTH):
            tile = (part.first + top) // (TILE // WIDTH)
            for i in range(TILE):
                room[i] = 0
            for k in range(np.uintp(starts[tile]), np.uintp(starts[tile + 1])):
                weight, place = np.uint32(entries[k]), entries[k] >> np.uint64(32)
                factor = sent[row, place >> np.uint64(TILE_BITS)]
                room[place & np.uint64(TILE - 1)] += weight.view(np.float32) * factor
            for strip in range(top, min(top + TILE // WIDTH, strips)):
                product = cast(load(room, (strip - top) * WIDTH), float64)
                _finish(part, row, strip, product)


def _rows(weights, sent, part, span):  # type: ignore[no-untyped-def]
    values, starts, columns = weights.values, weights.starts, weights.columns
    state = part.state
    for row in range(len(sent)):
        for strip in span:
            top = (part.first + strip) * WIDTH
            for i in range(top, min(top + WIDTH, len(starts) - 1)):
                h = 0.0
                for k in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                    h += values[k] * sent[row, np.uintp(columns[k])]
                state[row, strip, INPUT, i - top] = h
            at = (row * state.shape[1] + strip) * STRIP
            _finish(part, row, strip, get(state, at, INPUT))

"""Lay W out in the form that the kernel reads."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ..._checks import Array, fits_in_memory
from ..._jit import jit
from ..model.weights import SMALL_NETWORK, Weights, as_dense, frozen
from .lanes import WIDTH
from .products import ROW_LENGTH, TILE, TILE_BITS

PAGE = 4096
FEWEST_TILED, MOST_TILED = 20_000, 2 ** (32 - TILE_BITS)
"""The sizes of a sparse W that is stored in tiles. Below, a state fits the cache."""


def zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> Any:
    """Return zeros that start a page of memory and share none with another array.

    Processors read ahead within a page, which would take data from another thread.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * PAGE, np.uint8)
    start = -raw.ctypes.data % PAGE
    return raw[start : start + size].view(dtype).reshape(shape)


class Dense(NamedTuple):
    """values[strip, column, lane] as floats, or with pairs of int16 for a column."""

    values: Any


class Rows(NamedTuple):
    """A sparse W in float64, as SciPy holds it."""

    values: Array
    starts: Any
    columns: Any


class Tiles(NamedTuple):
    """A sparse W in tiles of rows, each sorted by column to read the state in order.

    The 64 bits of a value hold its column, its row in the tile and a float32 weight.
    """

    values: Any
    starts: Any


class Packed(NamedTuple):
    """W as `row_scale[:, None] * weights`."""

    weights: Dense | Tiles | Rows
    row_scale: Array
    storage: str  # int16, float32 or float64
    row_length: float  # the greatest Euclidean length of a row, if W was rounded


def pack(W: Weights, storage: str, *, dense: bool) -> Packed:
    """Lay W out in this type, or in a wider one if its weights need that."""
    N = W.shape[0]
    if N <= SMALL_NETWORK:
        return _pack_floats(as_dense(W), "float64")
    if dense:
        W = W if isinstance(W, np.ndarray) else W.toarray()
        if storage == "int16" and (packed := _pack_int16(W)):
            return packed
        return _pack_floats(W, "float32" if storage == "int16" else storage)
    return _pack_sparse(W, storage != "float64" and FEWEST_TILED <= N <= MOST_TILED)


def _allocate(N: int, columns: int, dtype: Any) -> Any:
    shape = (-(-N // WIDTH), -(-columns // 4) * 4, WIDTH)
    fits_in_memory(np.dtype(dtype).itemsize * math.prod(shape), f"W of {N} neurons")
    return zeros(shape, dtype)


def _pack_sparse(W: Any, tiled: bool) -> Packed:
    if tiled and (packed := _pack_tiles(W)):
        return packed
    rows = frozen(W.data), frozen(W.indptr, np.int64), frozen(W.indices, np.int32)
    return Packed(Rows(*rows), np.ones(W.shape[0]), "float64", 0.0)


def _pack_tiles(W: Any) -> Packed | None:
    """Return None if some weight might take a float32 product out of range."""
    N, squares = W.shape[0], 0.0
    fits_in_memory(8 * W.nnz, f"W of {N} neurons")
    values, starts = np.empty(W.nnz, np.uint64), np.append(W.indptr[:-1:TILE], W.nnz)
    for tile, (a, b) in enumerate(itertools.pairwise(starts)):
        weights, counts = W.data[a:b], np.diff(W.indptr[tile * TILE :][: TILE + 1])
        sizes = np.abs(weights)
        if ((sizes > 1e15) | ((sizes < 1e-15) & (sizes > 0))).any():
            return None
        rows = np.repeat(np.arange(len(counts)), counts)
        squares = max(squares, np.bincount(rows, sizes**2).max(initial=0))
        places = W.indices[a:b].astype(np.uint64) << TILE_BITS | rows.astype(np.uint64)
        values[a:b] = places << 32 | weights.astype(np.float32).view(np.uint32)
        values[a:b].sort()
    tiles = Tiles(values, starts.astype(np.int64))
    return Packed(tiles, np.ones(N), "float32", math.sqrt(squares))


def _pack_floats(W: Any, storage: str) -> Packed:
    N = len(W)
    values, row_scale, squares = _allocate(N, N, storage), np.ones(N), 0.0
    for strip, start in enumerate(range(0, N, WIDTH)):
        rows = W[start : start + WIDTH]
        if storage == "float32":  # scale each row into its range
            rows = rows.astype(np.float64)
            row_scale[start : start + WIDTH] = largest = np.abs(rows).max(axis=1)
            squares = max(squares, np.einsum("ij,ij->i", rows, rows).max())
            rows /= np.where(largest > 0, largest, 1)[:, None]
        values[strip, :N, : len(rows)] = rows.T
    return Packed(Dense(values), row_scale, storage, math.sqrt(squares))


def _pack_int16(W: Any) -> Packed | None:
    """Return None unless the weights are of one size, as in a random network.

    They are not if a row's largest is over ten times its mean size, or if a quarter of
    a row or column is faint: under 1/64 of the largest in the same row.
    """
    N = len(W)
    words = _allocate(N, -(-N // 2), np.int32)
    row_scale, lengths, faint = np.zeros((3, N))
    for strip, start in enumerate(range(0, N, WIDTH)):
        rows, pairs = frozen(W[start : start + WIDTH]), words[strip]
        if not _round_rows(rows, pairs, row_scale[start:], lengths[start:], faint):
            return None
    if faint.max() > N / 4:
        return None
    return Packed(Dense(words), row_scale, "int16", lengths.max())


@jit(error_model="numpy", fastmath={"reassoc"})
def _round_rows(
    rows: Array,
    pairs: Any,
    row_scale: Array,
    lengths: Array,
    faint: Array,
) -> bool:
    """Fill one strip, count each column's faint weights, and say if the rows suit."""
    N = rows.shape[1]
    shorts = np.zeros(N + N % 2, np.int16)
    words, raw = shorts.view(np.int32), rows.view(np.int64)
    for i in range(len(rows)):
        bits = 0  # sizes are in the order of their bits, and integers compare faster
        for j in range(N):
            bits = max(bits, raw[i, j] & 0x7FFF_FFFF_FFFF_FFFF)
        largest = np.int64(bits).view(np.float64)
        sizes, squares, weak = 0.0, 0.0, 0.0
        for j in range(N):
            is_faint = 1.0 if 64 * abs(rows[i, j]) <= largest else 0.0
            faint[j] += is_faint
            weak += is_faint
            sizes += abs(rows[i, j])
            squares += rows[i, j] ** 2
        if weak > N / 4 or largest > 10 * sizes / N or squares < 1e-200:
            return False
        # The largest weight maps to a whole number, so binary couplings stay exact.
        lengths[i] = np.sqrt(squares)
        top = np.floor(min(32767, ROW_LENGTH * largest / lengths[i]))
        row_scale[i], scale = largest / top, top / largest
        for j in range(N):
            shorts[j] = np.rint(rows[i, j] * scale)
        for j in range(len(words)):
            pairs[j, i] = words[j]
    return True

"""The layout of the fused kernel's state: strips of 16 neurons, field after field."""

from typing import Any, NamedTuple

from ...._checks import Array
from .lanes import WIDTH, inline, load, store

# state[row, strip, field, lane] begins with X, U and DU, as in `base`. A prediction
# replaces X until it is corrected. The gain is in ROW_SCALE, the bias in CENTRE_INPUT.
# All rows read ROW_SCALE, A, B, KICK and FADE from the first.
FIELDS = 13
INPUT, CENTRE, CENTRE_INPUT, ROW_SCALE, A, B, KICK, FADE, RATE, SLOPE = range(3, FIELDS)
STRIP = FIELDS * WIDTH


class Part(NamedTuple):
    """One thread's strips."""

    first: int
    state: Array
    seeds: Any  # [strip, copy, word, lane]. Rows beyond the copies are tangents.
    sums: Array  # for all neurons, or only for those of this part
    shorts: Any  # [row, neuron]: room for all that is sent, in 16 bits
    pairs: Any  # the same memory, two numbers at a time
    room: Any  # float32 scratch space


@inline
def get(state: Any, at: int, field: int) -> Any:
    """Return a field of the strip that begins at the flat index `at`."""
    return load(state, at + field * WIDTH)


@inline
def put(state: Any, at: int, field: int, value: Any) -> None:
    """Set a field of that strip."""
    store(state, at + field * WIDTH, value)


@inline
def add(array: Any, at: int, value: Any) -> None:
    """Add to 16 numbers from a flat index on."""
    store(array, at, load(array, at) + value)

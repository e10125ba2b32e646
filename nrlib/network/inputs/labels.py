"""The names of neurons: one spelling for each, and the matching of two lists."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import listed

if TYPE_CHECKING:
    import pandas as pd

WHOLE = re.compile(r"0|-?[1-9][0-9]*")
WHOLE_AS_FLOAT = re.compile(r"-?(0|[1-9][0-9]*)\.0+")
SCIENTIFIC = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")
LONGEST_SCIENTIFIC = 1e11
"""R writes 100000 as 1e+05. From this size on, spreadsheets round as they do so."""
AS_TEXT = "read the original file with dtype=str"


def spelling(name: Any) -> str:
    """Return the text that stands for a name: 2, 2.0 and " 2.0" all give "2"."""
    if isinstance(name, bytes):
        name = name.decode()
    if isinstance(name, float | np.floating) and float(name).is_integer():
        return _whole(name, name, 2.0 ** (np.finfo(type(name)).nmant + 1))
    text = unicodedata.normalize("NFC", str(name).strip())
    if WHOLE_AS_FLOAT.fullmatch(text):
        return _whole(text, float(text), 2.0**53)
    if SCIENTIFIC.fullmatch(text):
        value = float(text.replace(",", "."))
        if value.is_integer():
            return _whole(text, value, LONGEST_SCIENTIFIC)
    return text


def _whole(name: Any, value: Any, limit: float) -> str:
    if abs(value) >= limit:
        raise ValueError(
            f"the ID {name} has been stored as a floating-point number, which loses "
            f"the last digits of long IDs; {AS_TEXT}"
        )
    return str(int(value))


def as_labels(names: Sequence[str]) -> "pd.Index":
    """Return these spellings as integers if all are whole numbers, or else as text."""
    import pandas as pd

    whole = all(WHOLE.fullmatch(name) for name in names)
    return pd.Index([int(name) for name in names] if whole else names)


def require_distinct(labels: "pd.Index", name: str) -> None:
    """Refuse labels that are missing or repeated."""
    missing = np.flatnonzero(labels.to_frame().isna().any(axis=1))
    if len(missing):
        raise ValueError(
            f"{name} lack a label at position {listed(missing.tolist())}; if a cell is "
            "called NA or None, read the file with keep_default_na=False"
        )
    if labels.has_duplicates:
        repeated = labels[labels.duplicated()].unique()
        raise ValueError(f"{name} repeat the labels {listed(repeated)}")


def find(wanted: "pd.Index", labels: "pd.Index") -> NDArray[np.intp]:
    """Return where each of `wanted` is among the distinct `labels`, or -1.

    Labels that are not there as they stand are compared by their spelling, since a
    file gives back numbers in its first column but text in its first row.
    """
    import pandas as pd

    positions = labels.get_indexer(wanted)
    if positions.min(initial=0) >= 0:
        return positions
    if wanted.nlevels != labels.nlevels:
        return positions
    levels = [
        _spelt(wanted.get_level_values(k), labels.get_level_values(k))
        for k in range(labels.nlevels)
    ]
    sought, known = map(pd.MultiIndex.from_arrays, zip(*levels, strict=True))
    return known.get_indexer(sought) if known.is_unique else positions


def _spelt(*lists: "pd.Index") -> list[list[str]]:
    """Spell each list. If one holds numbers, read all as it was read: "007" is 7."""
    import pandas as pd

    spelt = [[spelling(name) for name in names] for names in lists]
    numeric = [names.dtype.kind in "iuf" for names in lists]
    for k in range(len(lists)):
        if any(numeric) and not numeric[k]:
            with suppress(ValueError):
                spelt[k] = [spelling(name) for name in pd.to_numeric(spelt[k])]
    return spelt


def match(
    labels: "pd.Index", name: str, rows: "pd.Index", advice: str = ""
) -> NDArray[np.intp]:
    """Return the order that puts `labels` as the `rows` of W, which they must match."""
    require_distinct(labels, name)
    order = find(rows, labels)
    found = order[order >= 0]
    if len(np.unique(found)) < len(found):
        raise ValueError(f"the rows of W spell a label in two ways: {listed(rows)}")
    extras = (name, labels.delete(found)), ("the rows of W", rows[order < 0])
    faults = [f"only {side} have {listed(own)}" for side, own in extras if len(own)]
    if faults:
        raise ValueError(f"labels do not match: {'; '.join(faults)}{advice}")
    return order

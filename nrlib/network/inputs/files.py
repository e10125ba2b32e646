"""What a file leaves in a DataFrame: empty margins, and signs that it was misread."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import listed

if TYPE_CHECKING:
    import pandas as pd

UNNAMED = r"Unnamed: \d+$"
SEPARATED = re.compile(r"[^;|\t ]*([;|\t ]) *[-+.]?\d[-+.\deE;|\t ]*")
"""A whole row of a file in one field, up to any decimal comma."""


def blank(column: "pd.Series") -> NDArray[np.bool_]:
    """Mark the entries that are missing, or hold only spaces."""
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy(bool)


def is_number(value: Any) -> bool:
    try:
        float(str(value).replace(",", "."))
    except ValueError:
        return False
    return True


def without_margins(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Drop the rows and columns with no label and no value, as spreadsheets leave."""
    rows, columns = (
        axis.to_flat_index().to_series() for axis in (frame.index, frame.columns)
    )
    no_row = blank(rows).copy()
    no_column = blank(columns) | columns.astype(str).str.match(UNNAMED).values
    for i in np.flatnonzero(no_row):
        no_row[i] = blank(frame.iloc[i]).all()
    for j in np.flatnonzero(no_column):
        no_column[j] = blank(frame.iloc[:, j]).all()
    return frame.iloc[~no_row, ~no_column] if no_row.any() or no_column.any() else frame


def require_header(frame: "pd.DataFrame") -> None:
    """Refuse a bare matrix whose first row and column have been read as its labels.

    If it is symmetric those even match. The weight in its corner gives it away, which
    pandas takes for the name of one axis.
    """
    for axis, other in (frame.index, frame.columns), (frame.columns, frame.index):
        if other.name is not None or not is_number(axis.name):
            continue
        if axis.name == 0 and list(other) == list(range(1, len(other) + 1)):
            continue  # pandas numbered the file's columns itself, for header=None
        if all(map(is_number, axis)):
            raise ValueError(
                f"W has the number {axis.name} in its corner and numbers for labels, "
                "so its first row and column seem to be weights. Read a file with no "
                "header with header=None and no index_col. If they are labels, pass "
                "W.rename_axis(index=None, columns=None)"
            )


def misreading(frame: "pd.DataFrame") -> str:
    """Say how a frame that is no matrix was misread, if that shows."""
    if not len(frame):
        return ""
    last = frame.iloc[-1:].reset_index(allow_duplicates=True).iloc[0, :3]
    for text in last:
        found = isinstance(text, str) and SEPARATED.fullmatch(text)
        if found and (found[1] != " " or frame.shape[1] <= 1):
            return (
                f"W has several values in the one field {text[:40]!r}; read its file "
                f'with sep={found[1]!r}, and decimal="," if it has decimal commas'
            )
    rows, columns = frame.shape
    unnamed = frame.columns.to_flat_index().astype(str).str.match(UNNAMED).sum()
    top = frame.iloc[0]
    titled = columns > 1 and isinstance(top.iloc[0], str) and blank(top.iloc[1:]).all()
    if titled or unnamed > columns / 2:
        return (
            "W seems to begin with a title or an empty line, and not with its names or "
            "numbers; leave out such lines of its file with skiprows"
        )
    empty = frame.isna()
    if rows != columns and (margins := empty.all(axis=1).sum() + empty.all().sum()):
        return (
            f"W has the shape {frame.shape}, with {margins} empty rows or columns; "
            'drop them with W.dropna(how="all").dropna(how="all", axis=1)'
        )
    return ""


def numbers_in(frame: "pd.DataFrame", labels: "pd.Index") -> Any:
    """Return the values of a frame with its columns in order, if all are numbers."""
    import pandas as pd

    values = frame
    if not all(dtype.kind in "biufc" for dtype in frame.dtypes):
        values = frame.astype(object).apply(pd.to_numeric, errors="coerce")
    gaps = values.isna().to_numpy()
    if not gaps.any():
        return values.to_numpy()

    text = gaps & frame.notna().to_numpy()
    for j in np.flatnonzero(text.any(axis=0)):
        text[:, j] &= ~blank(frame.iloc[:, j])
    if (empty := gaps.all(axis=0) & gaps.all(axis=1)).any() and not text.any():
        raise ValueError(
            f"W has empty rows and columns at {listed(labels[empty])}; drop them if "
            "they are not neurons, and otherwise pass W.fillna(0)"
        )
    rows, columns = (text if text.any() else gaps).nonzero()
    cells = listed(zip(labels[rows], labels[columns], strict=True))
    if text.any():
        raise ValueError(
            f"W has text such as {frame.iat[rows[0], columns[0]]!r} at (row, column) "
            f'{cells}; if the file writes 1,5 or 1,500, read it with decimal="," or '
            'thousands=","'
        )
    raise ValueError(
        f"W has empty cells at (row, column) {cells}; if empty means no connection, "
        "pass W.fillna(0)"
    )

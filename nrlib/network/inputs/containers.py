"""Take the values and labels out of a DataFrame, an xarray or a networkx graph.

None of those packages is imported to recognise its objects.
"""

import math
import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._checks import listed
from .labels import match, require_distinct

if TYPE_CHECKING:
    import pandas as pd

Unpacked: TypeAlias = "tuple[Any, pd.Index | None]"

HOW_TO_READ = (
    ". Read a file that has names in its first row and column with index_col=0, and "
    "one that has none with header=None, and check its separator. To go by position, "
    "pass W.to_numpy()"
)


def is_a(value: Any, package: str, kind: str) -> bool:
    """Test for a package's class. Whoever has made its object has imported it."""
    return isinstance(value, getattr(sys.modules.get(package), kind, ()))


def unpack(W: Any) -> Unpacked:
    """Return the values, with the columns in the order of the rows, and the labels."""
    if is_a(W, "pandas", "DataFrame"):
        return _from_frame(W)
    if is_a(W, "xarray", "DataArray"):
        return _from_xarray(W)
    if is_a(W, "networkx", "Graph"):
        return _from_graph(W)
    return W, None


def unpack_vector(name: str, value: Any, labels: "pd.Index") -> Any:
    """Put a Series, or an xarray with labels, in the order of `labels`."""
    if is_a(value, "xarray", "DataArray") and value.ndim == 1 and value.indexes:
        value = value.to_series()
    if is_a(value, "pandas", "Series"):
        return value.iloc[match(value.index, f"the entries of {name}", labels)]
    return value


def blank(column: "pd.Series") -> NDArray[np.bool_]:
    """Mark the entries that are missing, or hold only spaces."""
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy(bool)


def _column_order(rows: "pd.Index", columns: "pd.Index") -> NDArray[np.intp] | slice:
    require_distinct(rows, "the rows of W")
    order = match(columns, "the columns of W", rows, HOW_TO_READ)
    return slice(None) if (np.diff(order) == 1).all() else order  # with no copy


def _from_frame(frame: "pd.DataFrame") -> Unpacked:
    import pandas as pd

    _require_header(frame)
    if not frame.index.equals(frame.columns):
        frame = _without_margins(frame)
    frame = frame.iloc[:, _column_order(frame.index, frame.columns)]
    labels, dtypes = frame.index, set(frame.dtypes)
    if not labels.equals(frame.columns):
        labels = labels.map(
            lambda name: name.strip() if isinstance(name, str) else name
        )
    if dtypes and all(map(_leaves_out_zeros, dtypes)):
        return _sparse_columns([column.array for _, column in frame.items()]), labels
    if not all(dtype.kind in "biufc" for dtype in dtypes):
        frame = frame.astype(object).apply(pd.to_numeric, errors="coerce")
    _require_filled(frame.isna().to_numpy(), labels)
    return frame.to_numpy(), labels


def _require_filled(gaps: NDArray[np.bool_], labels: "pd.Index") -> None:
    if (empty := gaps.all(axis=0) & gaps.all(axis=1)).any():
        raise ValueError(
            f"W has empty or non-numeric rows and columns at {listed(labels[empty])}; "
            "drop them if they are not neurons, and otherwise pass W.fillna(0)"
        )
    if gaps.any():
        rows, columns = gaps.nonzero()
        cells = zip(labels[rows], labels[columns], strict=True)
        raise ValueError(
            f"W has empty or non-numeric cells at (row, column) {listed(cells)}; "
            "if empty means no connection, pass W.fillna(0), and if the file has "
            'decimal commas, read it with decimal=","'
        )


def _require_header(frame: "pd.DataFrame") -> None:
    """Refuse a bare matrix whose first row and column have been read as its labels.

    If it is symmetric those even match. The weight in its corner gives it away, which
    pandas takes for the name of one axis.
    """
    for axis, other in (frame.index, frame.columns), (frame.columns, frame.index):
        if other.name is not None or not _is_number(axis.name):
            continue
        if axis.name == 0 and list(other) == list(range(1, len(other) + 1)):
            continue  # pandas numbered the file's columns itself, for header=None
        if all(map(_is_number, axis)):
            raise ValueError(
                f"W has the number {axis.name} in its corner and numbers for labels, "
                "so its first row and column seem to be weights. Read a file with no "
                "header with header=None and no index_col. If they are labels, pass "
                "W.rename_axis(index=None, columns=None)"
            )


def _is_number(value: Any) -> bool:
    try:
        float(str(value).replace(",", "."))
    except ValueError:
        return False
    return True


def _without_margins(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Drop the rows and columns with no label and no value, as spreadsheets leave."""
    rows, columns = (
        axis.to_flat_index().to_series() for axis in (frame.index, frame.columns)
    )
    no_row = blank(rows).copy()
    no_column = blank(columns) | columns.astype(str).str.match(r"Unnamed: \d+$").values
    for i in np.flatnonzero(no_row):
        no_row[i] = blank(frame.iloc[i]).all()
    for j in np.flatnonzero(no_column):
        no_column[j] = blank(frame.iloc[:, j]).all()
    return frame.iloc[~no_row, ~no_column] if no_row.any() or no_column.any() else frame


def _leaves_out_zeros(dtype: Any) -> bool:
    # From version 3, pandas shows the zeros of a SciPy matrix as NaN.
    if not is_a(dtype, "pandas", "SparseDtype") or dtype.kind not in "biuf":
        return False
    import pandas as pd

    return bool(pd.isna(dtype.fill_value) or dtype.fill_value == 0)


def _sparse_columns(columns: list[Any]) -> sparse.csc_array:
    values = np.concatenate([column.sp_values for column in columns], dtype=np.float64)
    rows = np.concatenate([c.sp_index.to_int_index().indices for c in columns])
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    return sparse.csc_array((values, rows, starts), shape=(len(columns),) * 2)


def _from_xarray(array: Any) -> Unpacked:
    indexes = [array.indexes[dim] for dim in array.dims if dim in array.indexes]
    if array.ndim != 2 or not indexes:
        return array.values, None
    # Labels along one dimension alone serve for both.
    return array.values[:, _column_order(indexes[0], indexes[-1])], indexes[0]


def _from_graph(graph: Any) -> Unpacked:
    import pandas as pd

    position = {node: k for k, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    weighted = any(str(key).lower() == "weight" for *_, data in edges for key in data)
    values = np.ones(len(edges))
    for k, (source, target, data) in enumerate(edges if weighted else ()):
        try:
            values[k] = data["weight"]
        except (KeyError, TypeError, ValueError):
            values[k] = math.nan
        if math.isnan(values[k]):
            raise ValueError(
                f"the edge from {source!r} to {target!r} has no number as its 'weight',"
                f" only {data}; give one to every edge of W, or to none"
            )
    ends = [(position[target], position[source]) for source, target, _ in edges]
    rows, columns = np.array(ends, np.intp).reshape(-1, 2).T
    W = sparse.csr_array((values, (rows, columns)), shape=(len(position),) * 2)
    if edges and not graph.is_directed():
        W = W + W.T - sparse.diags_array(W.diagonal())
    return W, pd.Index(list(graph), tupleize_cols=False)

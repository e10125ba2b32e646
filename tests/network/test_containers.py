"""Labelled matrices and graphs: which way they point, and how labels are matched."""

import io
import re
import subprocess
import sys
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import nrlib

NAMES = ["A", "B", "C"]
MATRIX = np.array([[0, 0, 0.5], [2, 0, 0], [0, 0, -1]])
EDGES = [("A", "B", 2), ("C", "A", 0.5), ("C", "C", -1)]
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)
SYMMETRIC = np.array([[0, 0.1, 0.2], [0.1, 0, 0.3], [0.2, 0.3, 0]])


def graph(kind, edges=EDGES):
    G = kind()
    G.add_weighted_edges_from(edges)
    return G


def values(W):
    return nrlib.Couplings(W).matrix.toarray()


CONTAINERS = {
    "edges": nrlib.couplings_from_edges(
        pd.DataFrame(EDGES), sender=0, receiver=1, weight=2
    ),
    "graph": graph(nx.DiGraph),
    "xarray": xr.DataArray(FRAME[NAMES[::-1]], dims=["post", "pre"]),
    "xarray labelled once": xr.DataArray(MATRIX, {"post": NAMES}, ["post", "pre"]),
    "sparse frame": FRAME[NAMES[::-1]].astype(pd.SparseDtype(float, 0)),
    "frame from SciPy": pd.DataFrame.sparse.from_spmatrix(
        sparse.csr_array(MATRIX), NAMES, NAMES
    ),
    "padded columns": FRAME.rename(columns=" {} ".format),
}


@pytest.mark.parametrize("W", CONTAINERS.values(), ids=CONTAINERS)
def test_every_call_takes_it_and_gives_labels_back(W):
    brief = {"duration": 20, "rng": 0, "warn": False}
    for call in (
        lambda W: nrlib.simulate(W, 0.1, **brief).final_state,
        lambda W: nrlib.measure(W, 0.1, **brief).by_neuron.mean,
        lambda W: nrlib.measure_lyapunov(W, 0.1, **brief).final_state,
        lambda W: nrlib.solve_linear(W, 0.1).by_neuron,
    ):
        expected = pd.Series(call(MATRIX), NAMES)
        pd.testing.assert_series_equal(call(W), expected, check_names=False)


def test_an_edge_acts_on_its_target():
    """A linear cell that only listens, with the weight w, dissipates w**2 / 2."""
    shares = nrlib.solve_linear(graph(nx.DiGraph, [("from", "to", 3)]), 1).by_neuron
    assert shares.to_dict() == pytest.approx({"from": 0, "to": 4.5})


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-5, 5))),
    st.booleans(),
)
def test_any_graph_is_the_transpose_of_its_adjacency_matrix(kind, edges, weighted):
    G = graph(kind, edges) if weighted else kind([edge[:2] for edge in edges])
    G.add_node(("alone", 1))
    assert list(nrlib.Couplings(G).labels) == list(G)
    np.testing.assert_array_equal(values(G), nx.to_numpy_array(G).T)


@pytest.mark.parametrize("data", [{}, {"weight": None}, {"weight": "x"}, {"Weight": 1}])
def test_an_edge_without_its_weight_is_named(data):
    G = graph(nx.DiGraph)
    G.add_edge("B", "C", **data)
    with pytest.raises(
        ValueError, match="from 'B' to 'C' has no number as its 'weight'"
    ):
        values(G)


@pytest.mark.parametrize("size", [30, "30", 0.5])
def test_a_weight_under_another_name_is_not_taken_for_one(size):
    G = nx.DiGraph([("a", "b", {"kind": "chemical", "synapses": size})])
    with pytest.raises(ValueError, match="numbers as 'synapses'") as refusal:
        values(G)
    for call, weight in zip(
        re.findall(r"call (nx.*?'weight'\))", str(refusal.value)),
        (size, 1),
        strict=True,
    ):
        exec(call, {"nx": nx, "W": G})
        assert values(G)[1, 0] == float(weight)


def test_edges_with_no_numbers_count_as_one():
    G = nx.DiGraph([("a", "b", {"kind": "chemical", "id": "7", "known": True})])
    assert values(G)[1, 0] == 1


DIRECTIONS = [
    ("pre", "post"),
    ("Source", "Target"),
    ("from", "to"),
    ("senders", "receivers"),
    ("bodyId_pre", "bodyId_post"),
    ("pre_pt_root_id", "post_pt_root_id"),
    ("presynapticCell", "postsynapticCell"),
]


@pytest.mark.parametrize("sender, receiver", DIRECTIONS)
@pytest.mark.parametrize("rows_send", [True, False])
def test_named_axes_set_the_direction(sender, receiver, rows_send):
    edges = pd.DataFrame([*EDGES, ("B", "B", 0)], columns=[sender, receiver, "size"])
    rows, columns = (sender, receiver)[:: 1 if rows_send else -1]
    pivot = edges.pivot(index=rows, columns=columns, values="size").fillna(0)
    bare = xr.DataArray(pivot.to_numpy(), dims=[rows, columns])
    for W in pivot, pivot[NAMES[::-1]], xr.DataArray(pivot), bare:
        np.testing.assert_array_equal(values(W), MATRIX)
        np.testing.assert_array_equal(values(nrlib.Couplings(W).to_frame()), MATRIX)


@pytest.mark.parametrize("name", ["bodyId_pre", "pre-training", "cells from V1"])
def test_one_name_that_only_hints_at_senders_is_refused(name):
    with pytest.raises(ValueError, match="may mean that the rows send"):
        values(FRAME.rename_axis(name))
    np.testing.assert_array_equal(values(FRAME.rename_axis(columns=name)), MATRIX)


@pytest.mark.parametrize(
    "corner, W", [("Source", FRAME.T), ("pre\\post", FRAME.T), ("to/from", FRAME)]
)
def test_the_corner_of_a_file_names_its_rows(corner, W):
    read = pd.read_csv(io.StringIO(W.to_csv(index_label=corner)), index_col=0)
    np.testing.assert_array_equal(values(read), MATRIX)
    np.testing.assert_array_equal(values(read.T), MATRIX)


@pytest.mark.parametrize("name", ["neuron", "prediction", "total", "position", 0])
def test_other_names_say_nothing_of_the_direction(name):
    np.testing.assert_array_equal(values(FRAME.rename_axis(name)), MATRIX)
    np.testing.assert_array_equal(values(FRAME.rename_axis(columns=name)), MATRIX)


def test_two_axes_that_both_send_are_refused():
    with pytest.raises(ValueError, match="both would send"):
        values(FRAME.rename_axis(index="pre", columns="source"))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.permutations(range(3)), st.booleans(), st.booleans(), st.booleans())
def test_labels_beside_the_index_are_heeded(order, flipped, indexed, numbered):
    names = np.array([70, 20, 50] if numbered else NAMES)
    coords = {
        "kind": ("row", ["E", "E", "I"]),
        "depth": ("column", [0.1, 0.2, 0.3]),
        "target": ("row", names),
        "source": ("column", names[order]),
    }
    W = xr.DataArray(MATRIX[:, order], coords, ("row", "column"))
    W = W.swap_dims(row="target") if indexed else W
    found = nrlib.Couplings(W.T if flipped else W).subset(names)
    np.testing.assert_array_equal(found.matrix.toarray(), MATRIX)

    sigma = xr.DataArray(1.0 + np.array(order), {"cell": ("k", names[order])}, "k")
    assert nrlib.solve_linear(W, sigma).sigma.tolist() == [1, 2, 3]


def test_labels_beside_the_index_must_agree():
    W = xr.DataArray(MATRIX, [("i", range(3)), ("j", range(3))])
    with pytest.raises(ValueError, match=r"\['i', 'j'\].*\['a', 'b'\].*drop_vars"):
        values(W.assign_coords(a=("i", NAMES), b=("j", NAMES[::-1])))
    W = xr.DataArray(MATRIX, {"a": ("i", NAMES), "b": ("j", [*"ABD"])}, ("i", "j"))
    with pytest.raises(ValueError, match="only the columns of W have 'D'"):
        values(W)


@pytest.mark.parametrize("numbers", [(1, 2, 1), ("007", "02", "007"), (0.5, 2.0, 1.0)])
@pytest.mark.parametrize("names", [None, ["type", "number"]])
def test_two_levels_of_labels_come_back_from_their_csv(numbers, names):
    index = pd.MultiIndex.from_arrays([["E", "E", "I"], numbers], names=names)
    saved = pd.DataFrame(MATRIX, index, index).iloc[:, [2, 0, 1]].to_csv()
    read = pd.read_csv(io.StringIO(saved), index_col=[0, 1], header=[0, 1])
    np.testing.assert_array_equal(values(read), MATRIX)
    sigma = pd.Series([1.0, 2, 3], index).iloc[::-1]
    assert nrlib.solve_linear(read, sigma).sigma.tolist() == [1, 2, 3]


def test_an_xarray_is_matched_by_label_or_else_by_position():
    W = xr.DataArray(pd.DataFrame(SYMMETRIC, NAMES, NAMES)[["B", "C", "A"]])
    assert nrlib.solve_linear(W, 0.1).entropy_production == pytest.approx(0, abs=1e-12)
    assert nrlib.solve_linear(xr.DataArray(MATRIX), 0.1).labels is None
    with pytest.raises(ValueError, match="only the rows of W have 'A'"):
        values(W[:, :2])


@pytest.mark.parametrize("kind", [pd.Series, xr.DataArray])
@pytest.mark.parametrize("name", ["sigma", "bias", "tau", "x0"])
def test_values_for_each_neuron_are_matched_by_label(name, kind):
    def run(W, value):
        options = {"sigma": 0.1, "duration": 1, "rng": 0} | {name: value}
        return nrlib.simulate(W, **options).states

    W, backwards = graph(nx.DiGraph), pd.Series([0.9, 0.7, 0.5], NAMES[::-1])
    np.testing.assert_array_equal(run(W, kind(backwards)), run(MATRIX, [0.5, 0.7, 0.9]))
    with pytest.raises(ValueError, match=f"entries of {name} have 'X'"):
        run(W, kind(backwards.rename({"A": "X"})))
    with pytest.raises(ValueError, match=f"{name} must not be NaN.* at neuron 'B'"):
        run(W, kind(backwards.replace(0.7, np.nan)))


def test_a_sparse_frame_stays_sparse():
    N = 3000
    W = pd.DataFrame.sparse.from_spmatrix(sparse.eye_array(N, k=1))
    tracemalloc.start()
    matrix = nrlib.Couplings(W).matrix
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < N**2  # bytes
    assert matrix.nnz == matrix.diagonal(1).sum() == N - 1


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.one_of(
        st.lists(labels, min_size=3, max_size=3, unique=True)
        for labels in (
            st.integers(-5, 2**63 - 1),
            st.integers(0, 999).map(lambda k: k * np.pi / 1000),
            st.integers(0, 99).map("{:03}".format),
            st.text("ab1", min_size=1),
        )
    ),
    st.permutations(range(3)),
    st.sampled_from([None, "cell"]),
)
def test_a_frame_comes_back_from_its_csv(labels, order, title):
    saved = pd.DataFrame(MATRIX, labels, labels).rename_axis(title).iloc[:, order]
    read = pd.read_csv(io.StringIO(saved.to_csv()), index_col=0)
    np.testing.assert_array_equal(values(read), MATRIX)
    np.testing.assert_array_equal(values(read.T), MATRIX[np.ix_(order, order)].T)


@pytest.mark.parametrize("W", [SYMMETRIC, SYMMETRIC + np.eye(3), SYMMETRIC * 70 // 1])
@pytest.mark.parametrize("kind", ["csv", "excel"])
def test_a_bare_symmetric_matrix_does_not_lose_its_first_row(W, kind):
    file = io.BytesIO()
    getattr(pd.DataFrame(W), f"to_{kind}")(file, header=False, index=False)
    read = getattr(pd, f"read_{kind}")(io.BytesIO(file.getvalue()), index_col=0)
    for misread in read, read.T:
        with pytest.raises(ValueError, match="corner.*header=None"):
            values(misread)


def test_axes_that_pandas_itself_numbered_are_not_taken_for_weights():
    rows = pd.read_csv(io.StringIO("1,0,5\n2,7,0"), header=None, index_col=0)
    pivoted = pd.DataFrame([[3, 4, 5], [4, 3, 7]]).pivot(index=0, columns=1, values=2)
    for W in rows, pivoted.fillna(0):
        np.testing.assert_array_equal(values(W), [[0, 5], [7, 0]])


@pytest.mark.parametrize(
    "kind", [np.array, np.asfortranarray, np.ndarray.tolist, sparse.csc_array]
)
@pytest.mark.parametrize("fault", [np.nan, np.inf, -1e13])
def test_a_faulty_weight_is_located(kind, fault):
    W = MATRIX.copy()
    W[1, 2] = fault
    with pytest.raises(ValueError, match=r"at \(row, column\) \(1, 2\)"):
        nrlib.measure(kind(W), 0.1)
    with pytest.raises(ValueError, match=r"at \(row, column\) \('B', 'C'\)"):
        nrlib.measure(xr.DataArray(W, [("post", NAMES), ("pre", NAMES)]), 0.1)


def test_no_package_is_imported_to_recognise_its_objects():
    script = """
import sys, nrlib
nrlib.solve_linear([[0.5]], 1)
assert not {"pandas", "xarray", "networkx"} & set(sys.modules)
nrlib.solve_linear(nrlib.couplings_from_edges({"pre": [1], "post": [2]}), 1)
assert not {"xarray", "networkx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""Edge lists, and the labelled sparse matrix that they become."""

import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import nrlib
from nrlib import Couplings, couplings_from_edges

NAMES = ["A", "B", "C"]
EDGES = {"pre": ["A", "B", "A", "C"], "post": ["B", "C", "B", "C"], "w": [1, 5, 2, -1]}
MATRIX = np.array([[0, 0, 0], [3, 0, 0], [0, 5, -1]])
LONG = 720575940600000001
SPELLINGS = [int, float, np.float32, str, " {} ".format, "{}.0".format]


def weighted(**changes):
    return couplings_from_edges(EDGES | changes, weight="w")


def holds(W, labels, matrix):
    assert list(W.labels) == labels
    np.testing.assert_array_equal(W.matrix.toarray(), matrix)


def test_a_row_acts_from_its_sender_and_counts_as_one_without_a_weight():
    holds(weighted(), NAMES, MATRIX)
    holds(couplings_from_edges(EDGES), NAMES, [[0, 0, 0], [2, 0, 0], [0, 1, 1]])
    reverse = couplings_from_edges(EDGES, sender="post", receiver="pre", weight="w")
    holds(reverse, NAMES, MATRIX.T)


cell = st.tuples(st.integers(-2, 12), st.sampled_from(SPELLINGS))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(cell, cell, st.integers(-9, 9)), min_size=1, max_size=30))
def test_any_table_in_any_spelling_adds_up_as_by_hand(rows):
    totals = Counter()
    for (pre, _), (post, _), weight in rows:
        totals[post, pre] += weight
    cells = sorted({cell for pair in totals for cell in pair})
    table = [(f(pre), g(post), weight) for (pre, f), (post, g), weight in rows]
    table = pd.DataFrame(table, columns=["pre", "post", "w"], dtype=object)
    expected = [[totals[i, j] for j in cells] for i in cells]
    holds(couplings_from_edges(table, weight="w"), cells, expected)


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_kinds_of_column_and_the_table_is_left_alone(dtype):
    table = pd.DataFrame(EDGES, index=[7, 7, 3, 1]).replace("A", " A").astype(dtype)
    before = table.copy()
    holds(couplings_from_edges(table, weight="w"), NAMES, MATRIX)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", str])
def test_long_ids_stay_whole(dtype):
    ids = [LONG + k for k in range(20)]
    table = pd.DataFrame({"pre": ids[:-1], "post": ids[1:]}).astype({"pre": dtype})
    holds(couplings_from_edges(table), ids, np.eye(20, k=-1))


def test_names_of_mixed_kinds():
    def labels(pre, post):
        return list(couplings_from_edges({"pre": pre, "post": post}).labels)

    assert labels([2, 100000], ["2", "1e+05"]) == [2, 100000]
    assert labels([2.0, 3.0], ["2", "muscle"]) == ["2", "3", "muscle"]
    assert labels(["01", "1.10"], ["1", "1.1"]) == ["01", "1", "1.1", "1.10"]
    assert labels([b"A", "e\u0301"], ["A", "\xe9"]) == ["A", "\xe9"]


def test_narrow_counts_do_not_overflow():
    table = {"pre": ["A"] * 3, "post": ["B"] * 3, "w": np.full(3, 2**31 - 1, np.int32)}
    assert couplings_from_edges(table, weight="w").matrix[1, 0] == 3 * (2**31 - 1)


def ids(values):
    return {"pre": values, "post": values, "w": 1}


@pytest.mark.parametrize(
    "edges, message",
    [
        ("edges.csv", "must be a table.*str"),
        ({}, "empty"),
        ({"pre": [], "post": [], "w": []}, "empty"),
        ({"pre": [" "], "post": [None], "w": [np.nan]}, "empty"),
        ({"from": ["A"], "post": ["B"]}, "no column 'pre' for the sender.*'from'"),
        ({"pre": ["A"], "post": ["B"]}, "no column 'w' for the weight"),
        (EDGES | {"pre ": list("ABCD")}, "2 columns called 'pre'"),
        (EDGES | {"pre": ["A", None, "A", "C"]}, "no name.*'pre' at row 1"),
        (EDGES | {"post": ["B", "C", " ", ""]}, "no name.*'post' at row 2.*2 such"),
        (EDGES | {"pre": [*"ABA", ""], "post": [*"BCB", ""]}, "no name.*row 3"),
        (EDGES | {"w": [1, 1, None, 1]}, "no finite number.*'w' at row 2"),
        (EDGES | {"w": [1, np.inf, 1, 1]}, "no finite number.*row 1, but inf"),
        (EDGES | {"w": ["1", "1,5", "1", "1"]}, "row 1, but '1,5'.*decimal"),
        (EDGES | {"w": [1j] * 4}, "must hold real numbers"),
        (EDGES | {"w": [1, 1e13, 1, 1]}, "within ±1e.12 in.*'w' at row 1"),
        (EDGES | {"pre": list("aBAC")}, "'A' and 'a' differ only in case"),
        ({"pre": [7], "post": ["007"], "w": [1]}, "'007' and the number 7"),
        (ids([float(LONG)]), "floating-point.*dtype=str"),
        (ids(np.float32([2**24 + 1])), "floating-point"),
        (ids(["7.20576E+17"]), r"7.20576E\+17.*floating-point"),
        (ids([f"{LONG}.0"]), "floating-point"),
        (ids([int(float(LONG + 999 * k)) for k in range(9)]), "rounded"),
        (ids([LONG - 1 + 1000 * k for k in range(9)]), "rounded"),
    ],
)
def test_faulty_tables_are_refused_by_name(edges, message):
    with pytest.raises(ValueError, match=message):
        couplings_from_edges(edges, weight="w")


def test_one_column_cannot_be_both_ends():
    with pytest.raises(ValueError, match="both the column 'post'"):
        couplings_from_edges(EDGES, sender="post")


def test_a_large_network_is_never_dense():
    N = 20_000
    table = pd.DataFrame({"pre": np.arange(N), "post": (np.arange(N) + 1) % N})
    nrlib.simulate(sparse.eye_array(100), 0.1, 0.1, dt=0.1)  # compile
    tracemalloc.start()
    W = couplings_from_edges(table)
    run = nrlib.simulate((W + W.T).drop([0]) / 4, 0.1, 0.1, dt=0.1, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < N**2 / 10  # bytes
    assert list(run.labels) == list(range(1, N))


def test_what_a_reader_does_with_couplings():
    W = weighted()
    holds(np.float64(2) * W / 4, NAMES, MATRIX / 2)
    holds(W - W.T.subset(NAMES[::-1]), NAMES, MATRIX - MATRIX.T)
    holds(W.subset(["C", "B"]), ["C", "B"], [[-1, 5], [0, 0]])
    holds(W.drop("C"), ["A", "B"], [[0, 0], [3, 0]])
    holds(pickle.loads(pickle.dumps(W)), NAMES, MATRIX)
    holds(Couplings(MATRIX), [0, 1, 2], MATRIX)
    pd.testing.assert_frame_equal(
        W.to_frame(), pd.DataFrame(1.0 * MATRIX, NAMES, NAMES)
    )
    assert repr(W) == "<Couplings of 3 neurons, 3 connections>"


@pytest.mark.parametrize(
    "misuse, error, message",
    [
        (lambda W: W.drop(["A", "X"]), ValueError, "no neuron 'X'"),
        (lambda W: W.drop(NAMES), ValueError, "no neuron of W would be left"),
        (lambda W: W.subset(["A", "A"]), ValueError, "repeat the labels 'A'"),
        (lambda W: W.subset(W.labels > "A"), ValueError, "mask"),
        (lambda W: W + W.drop("A"), ValueError, "only the rows of W have 'A'"),
        (lambda W: Couplings(W, ["A"]), ValueError, "labels must have 3"),
        (lambda W: W * np.ones(3), TypeError, "Couplings"),
        (np.asarray, TypeError, "W.matrix"),
    ],
)
def test_misuse_of_couplings(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(weighted())

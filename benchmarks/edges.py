"""An edge list the size of a fly's brain, from its CSV file to a sparse W."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, row

import nrlib

CELLS, ROWS = 140_000, 15_000_000
CASES = {
    "Text names": ("cell_", "str"),
    "18-digit IDs, read as integers": ("", "int64"),
    "18-digit IDs, read as text": ("", "str"),
}


def _write(path: str, prefix: str) -> None:
    rng = np.random.default_rng(0)
    ids = 720575940600000000 + rng.choice(10**8, CELLS, replace=False)
    names = np.array([f"{prefix}{n}" for n in ids], object)
    with open(path, "w") as file:
        file.write("pre,post,synapses\n")
        for _ in range(100):
            pre, post = rng.choice(names, (2, ROWS // 100))
            counts = rng.integers(1, 50, len(pre)).tolist()
            file.writelines(map("{},{},{}\n".format, pre, post, counts))


def _read(path: str, case: str) -> None:
    dtype = dict.fromkeys(("pre", "post"), CASES[case][1])
    start = time.perf_counter()
    table = pd.read_csv(path, dtype=dtype, keep_default_na=False)
    read = time.perf_counter()
    W = nrlib.couplings_from_edges(table, weight="synapses")
    done = time.perf_counter()
    assert W.shape == (CELLS, CELLS) and W.matrix.sum() == table.synapses.sum()
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30
    row(case, f"{read - start:.1f} s", f"{done - read:.1f} s", f"{peak:.1f} GiB")


def edges() -> None:
    """Print the table. Each row has a process of its own, for its peak memory."""
    title = f"{CELLS:,} cells, {ROWS:,} rows"
    header(title, "`read_csv`", "`couplings_from_edges`", "Peak memory of both")
    with tempfile.TemporaryDirectory() as folder:
        for case, (prefix, _) in CASES.items():
            path = Path(folder, f"{prefix}edges.csv")
            if not path.exists():
                _write(str(path), prefix)
            subprocess.run([sys.executable, __file__, path, case], check=True)


if __name__ == "__main__":
    _read(*sys.argv[1:])

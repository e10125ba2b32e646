import os
import subprocess
import sys

import matplotlib.pyplot as plt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nrlib import plotting, prose

quick = settings(derandomize=True, deadline=None)


def test_importing_nrlib_loads_no_optional_package():
    heavy = {"matplotlib", "IPython", "pandas", "joblib", "tqdm"}
    code = f"import nrlib, sys; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_four_looks_differ_and_can_be_overridden():
    fig, ax = plotting.subplots()
    for look in (plotting.mean_field, plotting.asymptotic, plotting.printed):
        look(ax, [0, 1], [0, 1], linewidth=3)
    plotting.simulation(ax, [0], [0], [1], markerfacecolor="red")
    assert [line.get_linestyle() for line in ax.lines[:4]] == ["-", "--", ":", "None"]
    assert ax.lines[2].get_linewidth() == 3
    assert ax.containers[0].has_yerr
    plt.close(fig)


@quick
@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.integers(1, 10))
def test_scientific_keeps_the_digits_asked_for(value, digits):
    text = prose.scientific(value, digits).replace(r" \times 10^{", "e").rstrip("}")
    assert float(text) == pytest.approx(value, rel=5.01 * 10.0**-digits, abs=0)


@quick
@given(st.floats(-1e4, 1e4), st.floats(1e-8, 1e4))
def test_plus_minus_rounds_far_below_the_error(mean, stderr):
    shown = [float(part) for part in prose.plus_minus(mean, stderr).split("±")]
    assert shown == pytest.approx([mean, stderr], rel=0, abs=0.051 * stderr)


def test_table_refuses_a_ragged_row():
    with pytest.raises(ValueError, match="rows"):
        prose.table(["a", "b"], [[1]])


def test_a_script_saves_its_figure_and_prints_its_prose(tmp_path):
    script = """
from nrlib import plotting, prose
fig, ax = plotting.subplots()
plotting.show(fig, "fig-line", caption="A  line.", alt="A line.")
prose.say("Some *words*.")
"""
    env = os.environ | {"MPLBACKEND": "Agg"}
    command = [sys.executable, "-c", script]
    output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert output == "A line.\nSaved as fig-line.png\nSome *words*.\n"
    assert plt.imread(tmp_path / "fig-line.png").ndim == 3

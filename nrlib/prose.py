"""Sentences and tables that hold computed numbers, for notebooks.

This module needs IPython, which the ``notebooks`` extra installs.
"""

import inspect
import math
from collections.abc import Iterable, Sequence

from ._notebook import display, in_notebook


def say(text: str) -> None:
    """Display Markdown as part of the page's text. A script prints it."""
    if in_notebook():
        display({"text/markdown": inspect.cleandoc(text)}, raw=True)
    else:
        print(inspect.cleandoc(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Display a table whose cells are Markdown. Round its numbers first."""
    lines = [header, ["---"] * len(header), *rows]
    if any(len(line) != len(header) for line in lines):
        raise ValueError(f"each of rows must have {len(header)} cells, as header has")
    cells = [[_cell(cell) for cell in line] for line in lines]
    say("\n".join(f"| {' | '.join(line)} |" for line in cells))


def _cell(value: object) -> str:
    """Escape the column mark, and keep a measurement on one line."""
    return str(value).replace("|", r"\|").replace(" ± ", "\N{NBSP}±\N{NBSP}")


def scientific(value: float, digits: int = 2) -> str:
    r"""Write `value` in TeX, with a power of ten and `digits` significant figures.

    Examples
    --------
    >>> from nrlib.prose import scientific
    >>> print(scientific(0.001461, 3))
    1.46 \times 10^{-3}
    """
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if not exponent or int(exponent) == 0:
        return mantissa.replace("inf", r"\infty")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}"


def plus_minus(mean: float, stderr: float) -> str:
    """Write a measurement to the second significant figure of its error.

    Examples
    --------
    >>> from nrlib.prose import plus_minus
    >>> plus_minus(0.40127, 0.00234)
    '0.4013 ± 0.0023'
    """
    if not 0 < stderr < math.inf:
        return f"{mean:g} ± {stderr:g}"
    places = max(0, 1 - math.floor(math.log10(stderr)))
    return f"{mean:.{places}f} ± {stderr:.{places}f}"

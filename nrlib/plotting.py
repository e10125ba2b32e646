"""The book's figures: one style, and one look for each kind of result.

This module needs Matplotlib and IPython, which the ``notebooks`` extra installs.
"""

import io
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ._notebook import display, in_notebook


def subplots(
    rows: int = 1, columns: int = 1, *, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Start a figure in the book's style, as Matplotlib's ``subplots`` does.

    Every figure is 6 inches wide. `height` is that of the whole figure, in inches.

    Examples
    --------
    >>> from nrlib import plotting
    >>> fig, ax = plotting.subplots()
    >>> plotting.mean_field(ax, [0, 1], [0, 1], label="theory")
    >>> ax.lines[0].get_linestyle()
    '-'
    """
    plt.style.use("nrlib.book")
    if height is None:
        height = 3.8 if rows == columns == 1 else 0.4 + 2.5 * rows
    return plt.subplots(rows, columns, figsize=(6, height), **options)


def _look(options: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    return normalize_kwargs(defaults, Line2D) | normalize_kwargs(options, Line2D)


def simulation(
    ax: Axes, x: ArrayLike, y: ArrayLike, stderr: ArrayLike, **options: Any
) -> None:
    """Draw measurements as open points with error bars."""
    look = _look(options, ls="", marker="o", mfc="white", elinewidth=1, zorder=3)
    ax.errorbar(x, y, stderr, **look)


def mean_field(ax: Axes, x: ArrayLike, y: ArrayLike, **options: Any) -> None:
    """Draw the exact theory as a solid line."""
    ax.plot(x, y, **_look(options, ls="-"))


def asymptotic(ax: Axes, x: ArrayLike, y: ArrayLike, **options: Any) -> None:
    """Draw one of the book's approximations as a dashed line."""
    ax.plot(x, y, **_look(options, ls="--", zorder=2.2))


def printed(ax: Axes, x: ArrayLike, y: ArrayLike, **options: Any) -> None:
    """Draw a formula as the paper prints it, as a dotted grey line."""
    ax.plot(x, y, **_look(options, ls=":", color="0.4", lw=2, zorder=2.4))


def show(fig: Figure, name: str, *, caption: str, alt: str) -> None:
    """Display `fig` in a notebook above its Markdown `caption`, and close it.

    `alt` describes the picture in plain words. The book numbers the figure, and
    its pages refer to it by `name`.

    A script prints the caption and opens a window. With no screen, it saves the figure
    as ``<name>.png`` in the working folder.
    """
    caption, alt = " ".join(caption.split()), " ".join(alt.split())
    if not in_notebook():
        print(caption)
        if fig.canvas.required_interactive_framework:
            plt.show()
        else:
            fig.savefig(f"{name}.png")
            print(f"Saved as {name}.png")
        plt.close(fig)
        return
    png = io.BytesIO()
    fig.savefig(png, format="png")
    plt.close(fig)
    metadata = {"image/png": {"alt": alt, "width": 660}}
    display({"image/png": png.getvalue()}, metadata=metadata, raw=True)
    display({"text/markdown": f"<!-- figure {name}: {alt} -->\n\n{caption}"}, raw=True)

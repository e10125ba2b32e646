"""Whether output goes to a notebook, for the modules that need IPython."""

from IPython import get_ipython
from IPython.display import display
from IPython.terminal.interactiveshell import TerminalInteractiveShell

__all__ = ["display", "in_notebook"]


def in_notebook() -> bool:
    """Say whether this runs in a notebook, and not in a script or a terminal."""
    shell = get_ipython()
    return shell is not None and not isinstance(shell, TerminalInteractiveShell)

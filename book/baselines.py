"""Renew nbval's baselines: python book/baselines.py [chapter ...] (default: all)."""

import os
import sys
from pathlib import Path

import nbformat

sys.path.append(str(Path(__file__).with_name("_ext")))
import chapters
from execute import side_by_side


def store(name: str, notebook: nbformat.NotebookNode) -> None:
    """Keep an executed chapter's code, and the text that it displays."""
    del notebook.metadata["language_info"]
    for cell in notebook.cells:
        cell.outputs = [
            output
            for output in cell.outputs
            if not chapters.tags(cell) and "image/png" not in output.get("data", {})
        ]
    nbformat.write(notebook, chapters.ROOT / "tests" / "baselines" / f"{name}.ipynb")


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    folder = chapters.ROOT / "notebooks"
    scripts = [folder / f"{name}.py" for name in sys.argv[1:]] or folder.glob("*.py")
    notebooks = {p: chapters.for_baseline(p.read_text("utf-8")) for p in scripts}
    for path, job in side_by_side(notebooks):
        print(f"tests/baselines/{path.stem}.ipynb: {job.result():.0f} s")
        store(path.stem, notebooks[path])

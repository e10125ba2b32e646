"""Write nbval's baselines: python book/baselines.py [chapter ...]"""

import os
import sys
from pathlib import Path

import nbformat
from nbval.plugin import coalesce_streams

sys.path.append(str(Path(__file__).with_name("_ext")))
import chapters
import execute


def baseline(script: Path) -> nbformat.NotebookNode:
    """Return a chapter's code, with the text that it displays in the book."""
    text = script.read_text("utf-8")
    executed = execute.executed(chapters.for_book(text))
    if executed is None:
        raise RuntimeError(f"{script.name} has changed since it ran: run `make book`")
    notebook = chapters.for_baseline(text)
    code = [cell for cell in executed.cells if cell.cell_type == "code"]
    for cell, done in zip(notebook.cells, code, strict=True):
        cell.execution_count = done.execution_count
        cell.outputs = [
            output
            for output in coalesce_streams(done.outputs)
            if not chapters.tags(cell) and "image/png" not in output.get("data", {})
        ]
    return notebook


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    folder, baselines = chapters.ROOT / "notebooks", chapters.ROOT / "tests/baselines"
    scripts = [folder / f"{name}.py" for name in sys.argv[1:]] or [*folder.glob("*.py")]
    for path, job in execute.refresh(scripts):  # one failure does not stop the others
        print(f"{path.name}: {job.exception() or f'executed in {job.result():.0f} s'}")
    for path in scripts:
        nbformat.write(baseline(path), baselines / f"{path.stem}.ipynb")

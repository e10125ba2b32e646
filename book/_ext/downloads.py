"""Offer each chapter as an executed notebook that plain Jupyter can show."""

import json
import re
from pathlib import Path
from typing import Any

import chapters
import nbformat
import takeaways
from docutils.nodes import make_id
from jupyter_cache import get_cache
from pybtex.database import parse_file
from sphinx.application import Sphinx

PREFACE = """\
*A chapter of "{title}", an independent reproduction of arXiv:2407.17939.
Click on a folded cell to open it.*"""
BESIDE = " *Unless `nrlib` is installed, save the library from the site beside it.*"
INSTALL = """\
# This installs what is missing, and otherwise does nothing.
import importlib.util

sources = dict(nrlib="{wheel}", matplotlib="matplotlib", sympy="sympy")
missing = " ".join(v for k, v in sources.items() if not importlib.util.find_spec(k))
if missing:
    %pip install --quiet --prefer-binary $missing
    importlib.invalidate_caches()"""


class PlainText:
    """Rewrites MyST's labels and roles as the text that they have in the book."""

    def __init__(self, app: Sphinx) -> None:
        self.labels = app.env.domains["std"].labels
        self.sources = parse_file(Path(app.srcdir, *app.config.bibtex_bibfiles)).entries
        self.cited: dict[str, str] = {}
        self.numbers = {
            name.removeprefix("equation-"): ".".join(map(str, number))
            for page in app.env.toc_fignumbers.values()
            for kind in page.values()
            for name, number in kind.items()
        }

    def __call__(self, text: str) -> str:
        text = re.sub(r"^\([\w-]+\)=\n", "", text, flags=re.MULTILINE)
        text = re.sub(r"\$\$ *\(([\w-]+)\)$", self.tag, text, flags=re.MULTILINE)
        text = re.sub(r"<!-- figure (\S+): .* -->\n\n", self.caption, text)
        return re.sub(r"\{(ref|numref|eq|cite:[tp])\}`([^`]+)`", self.role, text)

    def number(self, label: str) -> str:
        # Sphinx itself reports a label that does not exist.
        return self.numbers.get(make_id(label), "?")

    def tag(self, match: re.Match[str]) -> str:
        return f"\\tag{{{self.number(match[1])}}}\n$$"

    def caption(self, match: re.Match[str]) -> str:
        return f"**Fig. {self.number(match[1])}.** "

    def role(self, match: re.Match[str]) -> str:
        role, target = match.groups()
        if titled := re.fullmatch(r"(.+?)\s*<.+>", target, flags=re.DOTALL):
            return titled[1]
        if role == "eq":
            return f"({self.number(target)})"
        if role == "numref":
            return f"Fig. {self.number(target)}"
        if role == "ref":
            return f"“{self.labels.get(target.lower(), '?')[-1]}”"
        cited = "; ".join(self.cite(key.strip()) for key in target.split(","))
        return cited if role == "cite:t" else f"[{cited}]"

    def cite(self, key: str) -> str:
        source = self.sources[key]
        names = [" ".join(person.last_names) for person in source.persons["author"]]
        authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        short = re.sub("[{}]", "", f"{authors} ({source.fields['year']})")
        details = [
            {"eprint": "arXiv:", "doi": "doi:"}.get(name, "") + value
            for name, value in source.fields.items()
            if name != "year"
        ]
        self.cited[key] = re.sub("[{}]", "", f"- {short}: {', '.join(details)}.")
        return short


def simplify(cell: nbformat.NotebookNode, plain: PlainText) -> None:
    """Replace the book's markup and folds in `cell` with Jupyter's and Colab's own."""
    fold = chapters.fold_of(cell)
    if cell.cell_type == "markdown":
        cell.source = plain(cell.source)
        if fold:
            parts = chapters.folded(fold, [cell])
            cell.source = "\n\n".join(part.source for part in parts)
        return
    hidden = bool(fold or {"hide-input", "remove-input"} & {*chapters.tags(cell)})
    cell.metadata = {"jupyter": {"source_hidden": hidden, "outputs_hidden": bool(fold)}}
    if hidden:  # Colab folds a cell that it takes for a form, which has a title
        cell.metadata.update(cellView="form", collapsed=bool(fold))
        cell.source = f"# @title {(fold or 'code').capitalize()}\n{cell.source}"
    for output in cell.outputs:
        if "text/markdown" in output.get("data", {}):
            output.data["text/markdown"] = plain(output.data["text/markdown"])


def write_download(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Write the notebook of a chapter, and have the theme show its button."""
    if context.get("page_source_suffix") != ".py":
        return
    notebook = chapters.read(Path(app.env.doc2path(page)).read_text("utf-8"))
    try:
        cache = get_cache(app.config.nb_execution_cache_path)
        _, notebook = cache.merge_match_into_notebook(notebook)
    except KeyError:
        return  # The chapter failed to execute, which has been reported.
    plain = PlainText(app)
    for cell in notebook.cells:
        simplify(cell, plain)
    markdown = nbformat.v4.new_markdown_cell
    preface = PREFACE.format(title=app.config.html_title)
    notebook.cells[:0] = [
        markdown(preface if takeaways.REPOSITORY else preface + BESIDE),
        nbformat.v4.new_code_cell(INSTALL.format(wheel=takeaways.wheel_address())),
    ]
    if plain.cited:
        notebook.cells.append(
            markdown("\n".join(["## Sources\n", *plain.cited.values()]))
        )
    context["ipynb_source"] = f"{page}.ipynb"
    path = Path(app.outdir, "_sources", context["ipynb_source"])
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def wrap_sources(app: Sphinx, error: Exception | None) -> None:
    """Write each download as a script too, for `saveText` in book.js."""
    for path in list(Path(app.outdir, "_sources").rglob("*.*")):
        if path.suffix != ".js":
            arguments = json.dumps([path.name, path.read_text("utf-8")])
            Path(f"{path}.js").write_text(f"saveText(...{arguments});\n")

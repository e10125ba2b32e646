"""Put the library, the sources and the PDF on the site, and link to them."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

import nrlib

PAGE = "book/get"
WHEEL = f"nrlib-{nrlib.__version__}-py3-none-any.whl"
ARCHIVE = f"nrlib-{nrlib.__version__}.tar.gz"
PDF = "book.pdf"
REPOSITORY = os.environ.get("GITHUB_REPOSITORY")
"""As owner/name, when GitHub's workflow builds the book."""
BRANCH = "colab"
"""Colab opens notebooks only from a repository, so the workflow pushes them here."""


def wheel_address() -> str:
    """Return its address on GitHub Pages, or else the name that it is saved under."""
    if not REPOSITORY:
        return WHEEL
    owner, name = REPOSITORY.split("/")
    host = f"{owner.lower()}.github.io"
    folder = "" if name.lower() == host else f"{name}/"
    return f"https://{host}/{folder}{WHEEL}"


def current_pdf(app: Sphinx) -> Path | None:
    """Return the printed book, if no page has changed since it was printed."""
    path = Path(app.outdir).parent / PDF
    changed = max(os.path.getmtime(app.env.doc2path(p)) for p in app.env.found_docs)
    return path if path.exists() and path.stat().st_mtime > changed else None


def fill_page(app: Sphinx, page: str, source: list[str]) -> None:
    """Write the addresses, which depend on the version and on who builds the book."""
    if page != PAGE:
        return
    files = [
        (WHEEL, "The library", "as a wheel for `pip`"),
        (ARCHIVE, "The source archive", "with the library, the book and the tests"),
    ]
    if current_pdf(app):
        files.append((PDF, "The whole book", "as one PDF"))
    lines = [f'- <a href="../{a}" download>{b}</a>, {c}.' for a, b, c in files]
    if REPOSITORY:
        lines.append(f"- [The repository](https://github.com/{REPOSITORY}) on GitHub.")
    colab = "The rocket at the top of a chapter opens it in Google Colab."
    for name, text in {
        "downloads": "\n".join(lines),
        "colab": f"{colab} Or run it on your own machine:" if REPOSITORY else "",
        "wheel": wheel_address(),
        "archive": ARCHIVE.removesuffix(".tar.gz"),
        "version": nrlib.__version__,
    }.items():
        source[0] = source[0].replace(f"@{name}@", text)


def add_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Add to the theme's menu of downloads, and put GitHub and Colab before it."""
    if not (suffix := context.get("page_source_suffix")):
        return

    def link(url: str, icon: str, tooltip: str, text: str = "") -> dict[str, str]:
        return dict(type="link", url=url, icon=icon, tooltip=tooltip, text=text)

    buttons, locate = context["header_buttons"], context["pathto"]
    (menu,) = (button["buttons"] for button in buttons if button["type"] == "group")
    if PAGE in app.env.found_docs:
        menu.append(link(locate(WHEEL, 1), "fas fa-cube", "Download nrlib", "Library"))
    if current_pdf(app):
        menu.append(link(locate(PDF, 1), "fas fa-book", "Download PDF", "Whole book"))
    if REPOSITORY:
        source = f"https://github.com/{REPOSITORY}/blob/main/{page}{suffix}"
        buttons.insert(0, link(source, "fab fa-github", "Source on GitHub"))
    if REPOSITORY and suffix == ".py":
        notebook = f"{REPOSITORY}/blob/{BRANCH}/{Path(page).name}.ipynb"
        colab = f"https://colab.research.google.com/github/{notebook}"
        buttons.insert(0, link(colab, "fas fa-rocket", "Open in Colab"))


def build_packages(app: Sphinx, env: BuildEnvironment) -> None:
    """Build the wheel and the archive on a spare core, while Sphinx writes."""
    if PAGE not in env.found_docs:
        return
    command = sys.executable, "-m", "build", "--no-isolation", "--outdir", app.outdir
    job = ThreadPoolExecutor(1).submit(
        subprocess.run, [*command, app.srcdir], capture_output=True, text=True
    )

    def wait(*_: object) -> None:
        if (built := job.result()).returncode:
            raise RuntimeError(f"no wheel was built:\n{built.stdout}{built.stderr}")

    app.connect("build-finished", wait)


def copy_pdf(app: Sphinx, error: Exception | None) -> None:
    Path(app.outdir, PDF).unlink(missing_ok=True)
    if not error and (pdf := current_pdf(app)):
        shutil.copy(pdf, app.outdir)

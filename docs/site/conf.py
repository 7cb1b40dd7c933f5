"""Sphinx's settings. `make docs` builds from the repository's root, so links work in both."""

import re
from typing import Any

from sphinx.application import Sphinx

import ckmeans

project = "ckmeans"
release = ckmeans.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "benchmarks/README.md", "docs/**"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 4

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = False
# Without these two, `labels_` would lose its underscore.
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "ckmeans"
html_extra_path = ["index.html"]
html_show_copyright = False


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the sidebar from the lists in docs/index.md, which then stays plain Markdown."""
    if page != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        links = re.findall(r"^- \[(.+?)\]\((.+?)\)", section, re.MULTILINE)
        entries = "".join(f"{title} <{path}>\n" for title, path in links)
        caption = section.partition("\n")[0]
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def link_pages(app: Sphinx, kind: str, name: str, _: Any, options: Any, lines: list[str]) -> None:
    """Turn a docstring's "docs/text.md" into a link, which is then checked like any other."""
    lines[:] = [re.sub(r"\b(docs/[\w-]+)\.md", r":doc:`/\1`", line) for line in lines]


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-docstring", link_pages)

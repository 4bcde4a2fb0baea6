"""The manual as a site: `sphinx-build -W docs build/site`, with the package installed."""

import oraclecb

project, release = "oraclecb", oraclecb.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"{project} {release}"
html_static_path, html_css_files, templates_path = ["_static"], ["layout.css"], ["_templates"]
exclude_patterns = templates_path
html_show_copyright = smartquotes = False

# So that the pages' links work here as they do on GitHub.
myst_heading_anchors = 4
myst_enable_extensions = ["colon_fence"]

# Docstrings mark code with single backticks.
default_role = "code"
autosummary_ignore_module_all = False
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"


def as_plain_text(app, what, name, member, options, lines):
    """The bars of |F| are no markup, and what stands before a colon is no type."""
    lines[:] = [line.replace("|", r"\|") for line in lines]
    if lines and what in ("attribute", "property"):
        lines[0] = lines[0].replace(": ", "; ")


def setup(app):
    app.connect("autodoc-process-docstring", as_plain_text, priority=0)

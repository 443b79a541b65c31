"""Sphinx settings. The build reaches no network."""

import re

import skhsi

project = "skhsi"
author = "The skhsi developers"
copyright = f"2027, {author}"
release = skhsi.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
html_theme = "furo"
myst_heading_anchors = 3

autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    # The other scripts there rerun the papers, which takes minutes and real scenes.
    "ignore_pattern": r"(^|[/\\])(?!plot_)[^/\\]*$",
    "within_subsection_order": "FileNameSortKey",
    "backreferences_dir": "generated/uses",
    "doc_module": ("skhsi",),
    "inspect_global_variables": False,
    "capture_repr": (),
    "remove_config_comments": True,
    "write_computation_times": False,
}


def escape_fitted_names(app, what, name, obj, options, lines):
    """Keep ``n_components_`` in a parameter's type from being read as a link."""
    for number, line in enumerate(lines):
        names, colon, kind = line.partition(" : ")
        lines[number] = names + colon + re.sub(r"(?<=\w)_(?=[,)])", r"\\_", kind)


def setup(app):
    app.connect("autodoc-process-docstring", escape_fitted_names, priority=0)

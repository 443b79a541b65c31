"""Sphinx settings."""

import skhsi

project = "skhsi"
author = "The skhsi developers"
copyright = f"2027, {author}"
release = skhsi.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    # scikit-learn's own methods are in its manual.
    "inherited-members": (
        "BaseEstimator,_MetadataRequester,_SetOutputMixin,"
        "ClassifierMixin,NDArrayOperatorsMixin,ndarray,tuple"
    ),
    "exclude-members": "set_score_request,set_fit_request,set_split_request",
}
# Types such as "array of shape (n,)" are prose, which must not be taken for links.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]

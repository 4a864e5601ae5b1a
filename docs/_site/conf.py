"""Sphinx's settings for `make site`."""

import sys
from pathlib import Path

import orebody

sys.path.append(str(Path(__file__).parent))

project = "Orebody"
release = orebody.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "generated"]

# Links to headings are written as GitHub spells them.
myst_heading_anchors = 4
highlight_language = "text"
smartquotes = False  # It would turn the dashes of an option into one.

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_param = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "Orebody"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False

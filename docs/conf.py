"""Sphinx settings. The source folder is the repository's root; see `make book`."""

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

project = "fhlib"
copyright = "2027, the fhlib authors"
root_doc = "docs/index"
include_patterns = ["docs/*.md", "notebooks/*.ipynb", "data/README.md", "CHANGELOG.md"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # The notebooks are stored executed, with a PNG for each widget.
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
html_theme = "furo"
html_title = "fhlib"
html_copy_source = False
html_math_renderer = "mathml"


def _write_math(writer, node):
    """Write MathML, which browsers draw by themselves. MathJax would need the network."""
    writer.body.append(tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block)))
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))

"""What every report shares: templates that escape their values, and figures as SVG that can stand inside a page."""

import io
import re
import warnings
from typing import Any

import jinja2
from markupsafe import Markup

from sparring.core.privacy import public_name

WIDTH = 9.0
# Names stay text: they are neither drawn as outlines nor read as mathematics.
STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def templates_of(package: str) -> jinja2.Environment:
    """Those in a package's `templates` folder, and the shared ones."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("sparring.web")])
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters["public"] = public_name
    return pages


def as_svg(figure: Any) -> Markup:
    text = io.StringIO()
    with warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup(re.sub(r' xmlns(:xlink)?="[^"]*"', "", text.getvalue()[text.getvalue().index("<svg") :], count=2))

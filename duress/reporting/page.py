"""Rendering the report's page. It embeds everything, and its security policy blocks requests."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from duress.reporting.columns import blocks, figure_columns, stacked
from duress.reporting.exhibits import Contents, Link
from duress.results.formatting import visible

_COMMAND = re.compile("`((?:duress |--)[^`]*)`")
_MARK = re.compile(" (?=[?!]$)")
_FORMATS = {
    "csv": ("CSV", "text/csv"),
    "tex": ("LaTeX", "application/x-tex"),
    "svg": ("SVG", "image/svg+xml"),
    "pdf": ("PDF", "application/pdf"),
}
_PRINTED_CHARACTERS = 105
"""Of a table's text, across a page of A4 or US Letter."""
_MANY_EXHIBITS = 30


def page(name: str, contents: Contents) -> Iterator[str]:
    """In pieces, so that only one transcript is in memory at a time."""
    environment = Environment(
        loader=FunctionLoader(_read),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    environment.filters.update(
        data=_data,
        url=_url,
        figure_columns=figure_columns,
        stacked=stacked,
        printed_blocks=lambda table: blocks(table, _PRINTED_CHARACTERS),
        around_commands=_COMMAND.split,
        mark_attached=lambda text: _MARK.sub("\N{NO-BREAK SPACE}", text),
    )
    environment.globals["formats"] = _FORMATS
    environment.tests["link"] = lambda text: isinstance(text, Link)
    pairing = ["pairs.js"] if "pairs" in contents.index else []
    scripts = ["report.js", "list.js", "browser.js", *pairing, f"report_{contents.kind}.js"]
    script = "".join(map(_read, scripts))
    style = "".join(map(_read, ["report.css", "browser.css", "print.css"]))
    return environment.get_template("report.html").generate(
        vars(contents),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; style-src '{_hash(style)}'; "
        f"script-src '{_hash(script)}'; base-uri 'none'; form-action 'none'",
        name=name,
        large=sum(len(section.exhibits) for section in contents.sections) > _MANY_EXHIBITS,
        facts={name: value for name, value in contents.facts.items() if value},
    )


def _read(name: str) -> str:
    return Path(__file__).with_name("assets").joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(value: object) -> Markup:
    """JSON for a script element. Without a `<`, no text can close it or open a comment."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", "\\u003c"))


def _url(content: bytes, extension: str) -> Markup:
    return Markup(f"data:{_FORMATS[extension][1]};base64,{base64.b64encode(content).decode()}")

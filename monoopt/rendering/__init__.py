"""Fill a template into one self-contained page, which can run only its own script and load nothing."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from monoopt.messages import plural

_PACKAGE = files("monoopt")


class Page(str):
    """The text of a page. A notebook shows it in a frame, which keeps its script and styles to itself."""

    def __repr__(self) -> str:
        return f"<an HTML page of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        look = 'sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<div><iframe {look} srcdoc="{escape(str(self))}"></iframe></div>'


def render_page(folder: str, *, shared: Sequence[str] = (), calls_back: bool = False, **values: Any) -> str:
    """Render ``folder``/page.html with the folder's styles and scripts inlined. Every value is escaped.

    Paths start at the package, as in "pages/review". ``shared`` names styles and scripts of other folders,
    which come before the folder's own. The scripts share one scope. page.js comes last, and is the one that
    starts anything.
    """
    own = sorted((each.name for each in _PACKAGE.joinpath(folder).iterdir()), key=_page_last)
    assets = ["rendering/base.css", "rendering/base.js", *shared, *(f"{folder}/{name}" for name in own)]
    style, script = (_joined(assets, ending) for ending in (".css", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if calls_back else "")
    )
    template = _templates(folder).get_template("page.html")
    return template.render(policy=policy, style=Markup(style), script=Markup(script), **values)


def percent(part: float, whole: float) -> str:
    """A share that never rounds to 0% or 100% unless it is so.

    >>> percent(1, 8), percent(1, 10**6), percent(999_999, 10**6), percent(0, 0)
    ('12.5%', '<0.1%', '>99.9%', '0%')
    """
    if part == 0 or part == whole:
        return "100%" if part else "0%"
    share = 100 * part / whole
    return "<0.1%" if share < 0.1 else ">99.9%" if share > 99.9 else f"{share:.1f}%"


def _unbroken(value: object) -> Markup:
    """A value or a level that stays on one line, unless it is as long as a phrase."""
    return Markup('<span class="{}">{}</span>').format("unbroken" if len(str(value)) <= 24 else "", value)


def _page_last(name: str) -> tuple[bool, str]:
    return name.startswith("page."), name


def _joined(assets: list[str], ending: str) -> str:
    return "".join(_PACKAGE.joinpath(name).read_text("utf-8") for name in assets if name.endswith(ending))


@cache
def _templates(folder: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader("monoopt", place) for place in (folder, "rendering", "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        number=lambda value: f"{value:,}".removesuffix(".0"),
        percent=percent,
        unbroken=_unbroken,
        plural=plural,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates

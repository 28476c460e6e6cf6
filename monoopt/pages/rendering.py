"""Fill a template into one self-contained page, which can run only its own script and load nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from monoopt.messages import plural


def render_page(folder: str, *, calls_back: bool = False, **values: Any) -> str:
    """Render ``folder``/page.html with the folder's page.css and scripts inlined. Every value is escaped.

    The scripts share one scope. page.js comes last, and is the one that starts anything.
    """
    names = {each.name for each in files(__package__).joinpath(folder).iterdir() if each.name.endswith(".js")}
    parts = ["base.js", *(f"{folder}/{name}" for name in [*sorted(names - {"page.js"}), "page.js"])]
    script = "".join(map(_asset, parts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if calls_back else "")
    )
    style = _asset("base.css") + _asset(f"{folder}/page.css")
    template = _templates().get_template(f"{folder}/page.html")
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


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("monoopt", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        number=lambda value: f"{value:,}".removesuffix(".0"), percent=percent, plural=plural
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates

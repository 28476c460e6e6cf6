"""What objects look like in a notebook: short tables and plots, in which users' text stays text."""

from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MOST_LINES, _LONGEST_TEXT = 10, 600


def as_html(
    title: str, facts: Mapping[str, object], tables: "Mapping[str, pd.DataFrame] | None" = None
) -> str:
    """Facts by heading, then the head of each table that has lines. Of an index, only a named one shows."""
    lines = (_line([heading], [value], "left") for heading, value in facts.items())
    parts = [_table(title, lines)]
    for caption, frame in (tables or {}).items():
        if not len(frame):
            continue
        head = frame.head(_MOST_LINES).reset_index(drop=frame.index.name is None)
        if len(frame) > _MOST_LINES:
            caption += f" (the first {_MOST_LINES} of {len(frame):,})"
        body = (_line([], cells) for cells in head.itertuples(index=False))
        parts.append(_table(caption, [_line(head.columns, []), *body]))
    # These classes keep Jupyter from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def axes_or_new(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """The caller's axes, or those of a new figure of this size in inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def plot_text(value: object, longest: int = 30) -> str:
    r"""A user's text for a label of a plot: on one line, cut to length, and never a formula.

    >>> print(plot_text("$5 to $9"))
    \$5 to \$9
    """
    return _shortened(" ".join(str(value).split()), longest).replace("$", r"\$")


def _table(caption: str, lines: Iterable[str]) -> str:
    heading = f'<caption style="text-align:left;white-space:nowrap"><b>{escape(caption)}</b></caption>'
    return f'<table style="margin:0 0 1em">{heading}{"".join(lines)}</table>'


def _line(headings: Iterable[object], cells: Iterable[object], side: str = "right") -> str:
    tagged = [*(("th", each) for each in headings), *(("td", each) for each in cells)]
    texts = (f'<{tag} style="text-align:{side}">{escape(_text(each))}</{tag}>' for tag, each in tagged)
    return f"<tr>{''.join(texts)}</tr>"


def _text(value: object) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return f"{number:.6g}" if abs(number) < 1000 else f"{round(number, 2):,.15g}"
    return _shortened(str(value), _LONGEST_TEXT)


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"

"""What the user has stated about the columns, so that it need not be assumed."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from monoopt.model.columns import positions_named
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.values import foreign, listed, plain


@dataclass(frozen=True)
class AsIs:
    """Criteria go by name. A file can state less about one than `as_is` does."""

    columns: frozenset[Hashable] = frozenset()  # they point as stated, and hold no id and no code
    label: bool = False  # it holds no code, and its values are the whole scale
    directed: frozenset[Hashable] = frozenset()  # they point as stated
    chosen: frozenset[Hashable] = frozenset()  # they were listed as criteria, so they are no ids
    from_file: bool = False  # whose reader has already dealt with rows of totals


def read_as_is(as_is: Any, order: StatedOrder, X: Any = None, y: Any = None) -> AsIs:
    """``as_is`` is True for all columns. Or it holds names and positions in ``X``, and the name of ``y``."""
    if isinstance(as_is, AsIs):
        return as_is
    names = [each.name for each in (*order.columns, *order.segments)] if isinstance(order, Criteria) else []
    table = X if (other := foreign(X)) is None else other
    for given in (list(getattr(table, "columns", ())), list(range(len(names)))):
        if len(given) == len(names) and set(given) == set(names):
            names = given
            break
    as_is = plain(as_is)
    if as_is is True or (isinstance(as_is, str) and as_is == "all" and "all" not in names):
        return AsIs(frozenset(names), label=True)
    wanted = [] if as_is is False else listed(as_is)
    columns = [each for each in wanted if each in names or each not in ("y", getattr(y, "name", None))]
    return AsIs(
        frozenset(names[at] for at in positions_named(columns, names, "as_is")), len(columns) < len(wanted)
    )

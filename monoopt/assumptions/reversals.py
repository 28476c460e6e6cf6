"""Do the labels plainly fall with a criterion that is assumed to rise?

A fit on a sample of rows names the criteria that may. Reversing them must then cut the share of violating
pairs to a third. Both steps measure their uncertainty by rows, since pairs that share a row are dependent.
"""

import shlex
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.assumptions.directions import fit_criteria, rising
from monoopt.assumptions.effects import standard_ranks
from monoopt.assumptions.pairs import are_below, sample_with_partners
from monoopt.errors import MonooptError
from monoopt.messages import listing, quote
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria

LEAST_ROWS = 30

_SAMPLE = 1_000
_SURE_FIT, _SURE_PAIRS = 4, 3  # standard errors
_LEAST_CHANGES, _LEAST_CHANGED_SHARE = 8, 0.03


def refuse_wrong_directions(
    order: Criteria, stated: Collection[Hashable], labels: Array, rows: Ints, weights: Array | None
) -> None:
    """Only ``rows`` have a label and some weight."""
    assumed = [at for at, each in enumerate(order.columns) if not each.decreasing and each.name not in stated]
    if not assumed or len(rows) < LEAST_ROWS:
        return
    rows = sample_with_partners(order, rows, _SAMPLE)
    order, labels = order.take(rows), labels[rows].astype(float)
    weights = np.ones(len(rows)) if weights is None else weights[rows].astype(float)
    # A few heavy rows must not decide alone.
    weights = np.minimum(weights, cap := np.sort(weights)[-LEAST_ROWS]) / cap
    if not (candidates := list(_falling_sets(order, assumed, labels, weights))):
        return
    if tuple(assumed) in candidates:  # the whole scale may be upside down
        candidates = list(dict.fromkeys([*candidates, tuple(range(len(order.columns)))]))
    order = Criteria(tuple(map(_as_small_ranks, order.columns)), order.segments)
    falls = labels[:, None] > labels
    now = _Violations.of(order, (), falls, weights)
    if not _many_must_change(now.pairs):
        return
    others = {each: _Violations.of(order, each, falls, weights) for each in candidates}
    if better := [each for each in candidates if others[each].are_far_fewer_than(now)]:
        # A criterion without an effect changes little either way, so it is not named.
        enough = min(others[each].share for each in better) + now.share / 20
        fitting = sorted((each for each in better if others[each].share <= enough), key=len)
        alone = [standard_ranks(rising(each)) @ standard_ranks(labels) for each in order.columns]
        best = fitting[-1] if all(alone[at] < -2 * len(rows) ** 0.5 for at in fitting[-1]) else fitting[0]
        raise _refusal(order, best, assumed, now.share, others[best].share)


def _falling_sets(
    order: Criteria, assumed: list[int], labels: Floats, weights: Floats
) -> Iterator[tuple[int, ...]]:
    """Sets of criteria with which the label clearly falls, given the others."""
    fit = fit_criteria(order, [False] * len(order.columns), weights, most_pieces=1).fit(
        standard_ranks(labels)
    )
    scores = {at: fit.trend(at).z for at in assumed}
    falling = sorted((at for at in assumed if scores[at] < -2), key=scores.__getitem__)
    sets = dict.fromkeys([*((at,) for at in falling[:3]), tuple(sorted(falling)), tuple(assumed)])
    if clear := [each for each in sets if each and fit.trend(*each).z < -_SURE_FIT]:
        # A rate is mostly 0 where the exposure is small, which lowers its rank and not its mean.
        fit.fit(labels / np.abs(labels).max())
        yield from (each for each in clear if fit.trend(*each).size < 0)


def _as_small_ranks(column: Column) -> Column:
    """These compare several times faster."""
    return replace(column, values=np.unique(column.values, return_inverse=True)[1].astype(np.int16))


@dataclass(frozen=True)
class _Violations:
    pairs: Bools
    share: float  # of the weight of the comparable pairs
    influence: Floats  # of each row on the share

    @classmethod
    def of(cls, order: Criteria, reverse: Collection[int], falls: Bools, weights: Floats) -> "_Violations":
        columns = (
            replace(each, decreasing=not each.decreasing) if at in reverse else each
            for at, each in enumerate(order.columns)
        )
        rows, narrow = np.arange(order.n_rows), weights.astype(np.float32)
        below = are_below(Criteria(tuple(columns), order.segments), rows, rows)
        below &= ~below.T  # equal rows say nothing about directions
        pairs = below & falls
        comparable, violating = (
            weights * (each @ narrow + narrow @ each) for each in (below.astype("f4"), pairs.astype("f4"))
        )
        # With one more pair of each kind, a handful of pairs cannot give a share of 0.
        total = comparable.sum() / 2 + 2
        share = (violating.sum() / 2 + 1) / total
        return cls(pairs, float(share), (violating - share * comparable) / total)

    def are_far_fewer_than(self, other: "_Violations") -> bool:
        error = float(np.linalg.norm(other.influence - self.influence))
        return self.share <= other.share / 3 and other.share - self.share > _SURE_PAIRS * error


def _many_must_change(pairs: Bools) -> bool:
    """One label of each violating pair must change, so pairs that share no row give a least number."""
    needed, free = max(_LEAST_CHANGES, _LEAST_CHANGED_SHARE * len(pairs)), np.ones(len(pairs), bool)
    counts = pairs.sum(axis=1)
    for row in np.argsort(counts)[(counts == 0).sum() :]:
        if free[row] and (partners := pairs[row] & free).any():
            free[[row, partners.argmax()]] = False
            if (needed := needed - 1) <= 0:
                return True
    return False


def _refusal(
    order: Criteria, reverse: tuple[int, ...], assumed: list[int], share: float, better: float
) -> MonooptError:
    columns = [order.columns[at] for at in reverse if at in assumed]
    names, them = [each.name for each in columns], "it" if len(columns) == 1 else "them"
    subject = listing(each.title if isinstance(each.name, int) else quote(each.name) for each in columns)
    text = (
        f"The label falls with {subject}, but is assumed to rise: about {share:.0%} of the comparable pairs "
    )
    if len(columns) < len(reverse):
        text += f"violate, and {better:.0%} would with the label's scale reversed. "
    else:
        text += (
            f"violate, and {better:.0%} would with {them} reversed. Add {them} to --decreasing "
            f'(decreasing={names!r} in Python, direction = "down" in a model file). '
        )
    if len(reverse) == len(order.columns):
        text += "If the scale is upside down, list its levels from lowest to highest with --levels. "
    flag = shlex.quote(",".join(map(str, names)))
    return MonooptError(f"{text}If the label must rise all the same, say --as-is {flag} (as_is={names!r}).")

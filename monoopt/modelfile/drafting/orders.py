"""The directions and orders that the data suggest."""

import numpy as np

from monoopt.assumptions.effects import AdditiveFit, standard_ranks
from monoopt.messages import quote
from monoopt.modelfile.drafting.entries import Entry

_NEARLY_THE_SAME = 0.97
_CLEAR = 3  # standard errors
_WEAK = "the data barely support this direction"


def suggest(label: Entry, criteria: list[Entry]) -> None:
    twins = _twins(criteria)
    free = [each for position, each in enumerate(criteria) if position not in twins]
    fit = AdditiveFit([each.values for each in free], [bool(each.levels) for each in free])
    if not label.is_ordered:
        _order_the_label(label, free, fit)
    fit.fit(standard_ranks(label.values))
    for position, each in enumerate(free):
        if not each.is_known:
            each.has_effect = fit.reach(position).z > _CLEAR
        if each.is_ordered and (each.is_known or not fit.is_misordered(position)):
            _direct(each, label, fit, position)
        else:
            _reorder(each, fit.best_order(position), "by the data")
            each.direction, each.is_weak = "up", not each.has_effect
            each.reason = _WEAK if each.is_weak else "if the levels have no order, move it to segments"
    for position, (twin, correlation) in twins.items():
        copy, original = criteria[position], criteria[twin]
        copy.direction = "up" if (original.direction == "up") == (correlation > 0) else "down"
        copy.is_weak = original.is_weak
        copy.reason = (
            f"{_WEAK}, and " * copy.is_weak
            + f"it nearly repeats {quote(original.name)}; consider deleting it"
        )


def _direct(entry: Entry, label: Entry, fit: AdditiveFit, position: int) -> None:
    trend, alone = fit.trend(position), standard_ranks(entry.values) @ standard_ranks(label.values)
    is_seen = abs(trend.z) > 2 and abs(trend.size) > 0.01
    falls = (trend.size if is_seen else alone) < 0
    entry.direction = "down" if falls else "up"
    # An effect that turns round once the other criteria are held fixed needs more evidence.
    entry.is_weak = bool(not is_seen or abs(trend.z) < _CLEAR * (2 if trend.size * alone < 0 else 1))
    if not is_seen:
        entry.reason = f"{_WEAK}: it has little or no effect, given the other criteria; consider deleting it"
    else:
        way = f"the label {'falls' if falls else 'rises'} with it, given the other criteria"
        entry.reason = f"{_WEAK}; {way}" if entry.is_weak else way
    if entry.levels and fit.is_misordered(position):
        entry.reason += "; but some of its levels go against that"


def _twins(criteria: list[Entry]) -> dict[int, tuple[int, float]]:
    """A column that nearly repeats an earlier one would share its effect, and could flip its sign."""
    ranks = np.column_stack([standard_ranks(each.values) * each.is_ordered for each in criteria])
    correlations = ranks.T @ ranks / len(ranks)
    twins: dict[int, tuple[int, float]] = {}
    for later, earlier in np.argwhere(np.tril(np.abs(correlations) > _NEARLY_THE_SAME, -1)).tolist():
        if earlier not in twins:
            twins.setdefault(later, (earlier, correlations[later, earlier]))
    return twins


def _order_the_label(label: Entry, criteria: list[Entry], fit: AdditiveFit) -> None:
    """Score the classes so that the criteria predict the scores best, and so that most criteria rise."""
    present, codes, counts = np.unique(label.values, return_inverse=True, return_counts=True)
    members = np.eye(len(present))[codes] / np.sqrt(counts)
    scores = np.linalg.eigh(members.T @ fit.predict(members))[1][:, -1] / np.sqrt(counts)
    fit.fit(standard_ranks(scores[codes]))
    lean = sum(fit.trend(position).size for position, each in enumerate(criteria) if each.is_ordered)
    order = present[np.argsort(scores if lean >= 0 else -scores)].tolist()
    _reorder(label, order, "by the data, which cannot tell which end is the highest")


def _reorder(entry: Entry, order: list[int], basis: str) -> None:
    levels = entry.levels or ()
    order = order + [rank for rank in range(len(levels)) if rank not in order]
    entry.levels, entry.values = [levels[rank] for rank in order], np.argsort(order)[entry.values]
    entry.basis, entry.confirmed = basis, False

"""What the data suggest: the orders of levels, a short list of criteria, and their directions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monoopt.arrays import Floats
from monoopt.assumptions.directions import CLEAR, Effect, effects_in, fit_criteria
from monoopt.assumptions.effects import MOST_STEPS, AdditiveFit, standard_ranks
from monoopt.assumptions.pairs import Comparability, estimate_comparability
from monoopt.messages import quote
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria
from monoopt.modelfile.drafting.entries import Entry

ENOUGH_ROWS = 60  # in fewer, even a strong effect may not show
MOST_SKIPPED = 0.2  # of the rows. Beyond that, a draft keeps rows with a blank criterion

_NEARLY_THE_SAME = 0.97
# The share of pairs that must stay comparable: to keep all columns, all with a clear effect, or one more.
_SHARE_FOR_ALL, _SHARE_FOR_CLEAR, _SHARE_FOR_MORE = 0.1, 0.02, 0.04
_LONGEST_LIST = 8
_WEAK = "the data barely support this direction"


@dataclass(frozen=True)
class Sample:
    """Some rows that have a label. Each entry holds its own values for them."""

    label: Entry
    segments: tuple[Column, ...]
    weights: Floats | None

    @property
    def target(self) -> Floats:
        """A rate is mostly 0 where the exposure is small, so its ranks would mislead."""
        values = self.label.stated.values
        return standard_ranks(values) if self.weights is None else values / (values.std() or 1)

    def order(self, criteria: Sequence[Entry]) -> Criteria:
        return Criteria(tuple(each.stated for each in criteria), self.segments)

    def design(self, criteria: Sequence[Entry]) -> AdditiveFit:
        stepped = [0 < len(each.levels or ()) <= MOST_STEPS or not each.is_ordered for each in criteria]
        return fit_criteria(self.order(criteria), stepped, self.weights)

    def comparability(self, criteria: Sequence[Entry], most_pairs: int = 200_000) -> Comparability:
        columns = (replace(each.stated, decreasing=each.direction == "down") for each in criteria)
        order, blanks = Criteria(tuple(columns), self.segments), [each.stated.blank for each in criteria]
        lacking = np.any([np.zeros(order.n_rows), *(each for each in blanks if each is not None)], axis=0)
        if lacking.mean() <= MOST_SKIPPED:
            order = order.take(np.flatnonzero(~lacking))
        return estimate_comparability(order, most_pairs)


def order_the_label(sample: Sample, criteria: list[Entry]) -> None:
    """Score the classes so that the criteria predict the scores best, and so that most criteria rise."""
    label, free = sample.label, _without_twins(criteria)
    present, codes, counts = np.unique(label.stated.values, return_inverse=True, return_counts=True)
    if label.is_known or (label.is_ordered and len(present) < 3):
        return
    fit, members = sample.design(free), np.eye(len(present))[codes] / np.sqrt(counts)
    scores = np.linalg.eigh(members.T @ fit.predict(members))[1][:, -1] / np.sqrt(counts)
    as_listed = fit.fit(sample.target).fitted.var()
    if fit.fit(standard_ranks(scores[codes])).fitted.var() < 1.25 * as_listed and label.is_ordered:
        return
    lean = sum(fit.trend(at).size for at, each in enumerate(free) if each.is_ordered)
    order = present[np.argsort(scores if lean >= 0 else -scores)].tolist()
    label.reorder(order, "by the data, which cannot tell which end is the highest")


def suggest(sample: Sample, criteria: list[Entry]) -> None:
    """Set each criterion's direction, given the others, and the order of its levels if nothing else does."""
    twins, free = _twins(criteria), _without_twins(criteria)
    fit = sample.design(free).fit(sample.target)
    for at, (each, effect) in enumerate(
        zip(free, effects_in(sample.order(free), fit, sample.target), strict=True)
    ):
        is_stepped = 0 < len(each.levels or ()) <= MOST_STEPS
        is_misordered = is_stepped and fit.is_misordered(at)
        if not each.is_known and is_stepped:
            each.has_effect = fit.reach(at).z > CLEAR
        if each.is_ordered and (each.is_known or not is_misordered):
            _direct(each, effect, is_misordered)
        else:
            each.reorder(fit.best_order(at), "by the data")
            each.direction, each.is_weak = "up", not each.has_effect
            each.reason = _WEAK if each.is_weak else "if the levels have no order, move it to segments"
    for at, (twin, correlation) in twins.items():
        copy, original = criteria[at], criteria[twin]
        copy.direction = "up" if (original.direction == "up") == (correlation > 0) else "down"
        copy.is_weak, copy.reason = original.is_weak, f"it nearly repeats {quote(original.name)}"
        if copy.is_weak:
            copy.reason = f"{_WEAK}, and {copy.reason}"
    for each in criteria:
        if each.stated_direction:
            each.direction, each.reason, each.is_weak = each.stated_direction, "", False


def _direct(entry: Entry, effect: Effect, is_misordered: bool) -> None:
    given = effect.given
    is_seen = abs(given.z) > 2 and abs(given.size) > 0.01 and effect.is_trusted
    falls = (given.size if is_seen else effect.alone) < 0
    entry.direction, way = ("down", "falls") if falls else ("up", "rises")
    # An effect that turns round once the other criteria are held fixed needs more evidence.
    entry.is_weak = effect.direction == "unclear" or (
        given.size * effect.alone < 0 and abs(given.z) < 2 * CLEAR
    )
    if is_seen:
        low, high = given.interval(CLEAR)
        entry.reason = f"the label {way} with it, given the other criteria (effect {low:.2f} to {high:.2f})"
    elif abs(effect.alone) * len(entry.stated.values) ** 0.5 > CLEAR:
        entry.reason = f"the label {way} with it (correlation {effect.alone:.2f}), as with related criteria"
        return
    else:
        entry.reason = "it shows no clear effect"
    if entry.is_weak:
        entry.reason = f"{_WEAK}; {entry.reason}"
    if is_misordered:
        entry.reason += "; but some of its levels go against that"


def short_list(sample: Sample, candidates: list[Entry]) -> list[Entry]:
    """Each criterion makes fewer pairs comparable. Where few would be left, keep those that explain most."""
    share, n_rows = sample.comparability(candidates, 20_000).share, len(sample.target)
    least = _SHARE_FOR_ALL if any(each.is_weak for each in candidates) else _SHARE_FOR_CLEAR
    if share >= least or n_rows < ENOUGH_ROWS:
        return candidates
    free = [each for each in _without_twins(candidates) if not each.stated_direction]
    chosen = [each for each in candidates if each.stated_direction]
    target = sample.target
    while free and len(chosen) < _LONGEST_LIST:
        gains = _gains(sample, target, chosen, free)
        # Of two columns that add as much, the one that says more by itself is the plainer criterion.
        at = int((gains**2 * (0.05 + np.abs(_gains(sample, target, [], free)))).argmax())
        entry = free.pop(at)
        if chosen and (abs(gains[at]) * n_rows**0.5 < CLEAR or abs(gains[at]) < 0.03):
            break
        entry.direction = "up" if gains[at] > 0 else "down"
        if chosen and sample.comparability([*chosen, entry], 20_000).share < _SHARE_FOR_MORE:
            break
        chosen.append(entry)
    return [each for each in candidates if each in chosen]


def _gains(sample: Sample, target: Floats, chosen: list[Entry], free: list[Entry]) -> Floats:
    """For each free column, its correlation with what the chosen ones leave unexplained."""
    ranks = np.column_stack([*(each.ranks for each in free), target])
    rest = sample.design(chosen).residuals(ranks) if chosen else ranks - ranks.mean(axis=0)
    if sample.weights is not None:
        rest *= np.sqrt(sample.weights / sample.weights.mean())[:, None]
    # The columns keep their full spread, so one that the chosen nearly determine gains little.
    return rest[:, -1] @ rest[:, :-1] / len(rest) / (np.sqrt((rest[:, -1] ** 2).mean()) + 1e-9)


def _without_twins(criteria: list[Entry]) -> list[Entry]:
    twins = _twins(criteria)
    return [each for at, each in enumerate(criteria) if at not in twins]


def _twins(criteria: list[Entry]) -> dict[int, tuple[int, float]]:
    """A column that nearly repeats an earlier one would share its effect, and could flip its sign."""
    ranks = np.column_stack([each.ranks * each.is_ordered for each in criteria])
    correlations = ranks.T @ ranks / len(ranks)
    twins: dict[int, tuple[int, float]] = {}
    for later, earlier in np.argwhere(np.tril(np.abs(correlations) > _NEARLY_THE_SAME, -1)).tolist():
        if earlier not in twins:
            twins.setdefault(later, (earlier, correlations[later, earlier]))
    return twins

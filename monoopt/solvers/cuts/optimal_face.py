"""From one cut to ranked objectives: each objective narrows the face that the one before it left."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import SolverError
from monoopt.order.base import Order
from monoopt.progress import checkpoint, in_threads, thread_count
from monoopt.solvers.cuts import node_gains
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes
from monoopt.solvers.formulation.costs import Costs

Keep = Literal["all", "lowest", "highest"]
Cut = Callable[[Nodes], Dual]

# Up to this many nodes, one cut through all thresholds costs less than a call for each.
_FEW_NODES = 4000
_MOST_MIDDLES = 4


@dataclass(frozen=True)
class Face:
    """The monotone labelings between ``lows`` and ``highs`` in which the two nodes of each tie are equal."""

    lows: Ints
    highs: Ints
    tie_points: Ints = field(default_factory=NO_ARCS.copy)
    tie_thresholds: Ints = field(default_factory=NO_ARCS.copy)
    separable: bool = True  # so far, every threshold has been a problem of its own


@dataclass(frozen=True)
class _Span:
    """Thresholds to be cut at once, from ``start`` up to ``stop``, at the points that are open there."""

    start: int
    stop: int
    points: Ints


class Narrowing:
    """Narrows a face to the labelings in it that are cheapest under one cost table."""

    def __init__(
        self, order: Order, face: Face, costs: Costs, cut: Cut, keep: Keep, lists_arcs: bool
    ) -> None:
        self._order, self._face, self._cut, self._keep, self._lists_arcs = order, face, cut, keep, lists_arcs
        self._costs = costs.by_point(order)
        self._separable = face.separable and costs.is_convex
        self._n_thresholds = costs.table.shape[1] - 1
        self._lows: Ints = face.lows.astype(np.int32)
        self._highs: Ints = face.highs.astype(np.int32)
        self._ties = [(face.tie_points, face.tie_thresholds)]

    def run(self) -> Face:
        everything = _Span(0, self._n_thresholds, np.flatnonzero(self._lows < self._highs).astype(np.int32))
        if self._separable and len(everything.points) * self._n_thresholds > _FEW_NODES:
            self._bisect(everything)
        else:
            self._cut_all([everything])
        if self._keep != "all":
            return Face(self._lows, self._highs)
        points, thresholds = map(np.concatenate, zip(*self._ties, strict=True))
        still_open = self._is_open(points[:, 0], thresholds[:, 0])
        return Face(self._lows, self._highs, points[still_open], thresholds[still_open], self._separable)

    def _bisect(self, everything: _Span) -> None:
        """Convex costs have nested optimal sets, so a cut at the middle threshold halves the rest."""
        spans, done = [everything], 0
        while spans:
            checkpoint("Cutting thresholds", done, self._n_thresholds)
            pairs = [(span, self._middles(span, len(spans))) for span in spans]
            self._cut_all([self._part(span, at, at + 1) for span, middles in pairs for at in middles])
            done += sum(len(middles) for _, middles in pairs)
            spans = [
                self._part(span, last + 1, stop)
                for span, middles in pairs
                for last, stop in pairwise([span.start - 1, *middles, span.stop])
                if last + 1 < stop
            ]

    def _middles(self, span: _Span, n_spans: int) -> list[int]:
        """One threshold, or more where threads would idle. Each extra one takes the memory of a whole cut."""
        threads = min(thread_count(len(span.points)), _MOST_MIDDLES)
        busy = n_spans * len(self._order.split(span.points, threads))
        width = span.stop - span.start
        count = min(width, max(1, threads // busy))
        return [span.start + width * part // (count + 1) for part in range(1, count + 1)]

    def _part(self, span: _Span, start: int, stop: int) -> _Span:
        return _Span(start, stop, node_gains.open_points(span.points, self._lows, self._highs, start, stop))

    def _is_open(self, points: Ints, thresholds: Ints) -> Bools:
        return (self._lows[points] <= thresholds) & (thresholds < self._highs[points])

    def _cut_all(self, spans: list[_Span]) -> None:
        size = sum(len(span.points) for span in spans)
        pieces = max(1, thread_count(size) // len(spans))
        spans = [
            _Span(span.start, span.stop, points)
            for span in spans
            if len(span.points)
            for points in self._order.split(span.points, pieces)
        ]
        complete = True
        for nodes, inside, outside, tied in in_threads(self._cut_span, spans, size):
            node_gains.tighten(nodes.points, nodes.thresholds, inside, outside, self._lows, self._highs)
            self._ties.append((nodes.points[tied], nodes.thresholds[tied]))
            complete &= nodes.complete
        if not complete:
            self._settle_left_out(spans)

    def _settle_left_out(self, spans: list[_Span]) -> None:
        """Nodes without a gain took no part in the cut. They follow from the order, or else from the pick."""
        if self._keep != "highest":
            self._lows = self._order.max_below(self._lows, caps=self._highs)
        if self._keep != "lowest":
            self._highs = self._order.min_above(self._highs, floors=self._lows)
        if self._keep == "all":
            return
        for span in spans:
            lows, highs = self._lows[span.points], self._highs[span.points]
            if self._keep == "lowest":
                self._highs[span.points] = np.where(lows < span.stop, np.clip(lows, span.start, highs), highs)
            else:
                self._lows[span.points] = np.where(highs > span.start, np.clip(highs, lows, span.stop), lows)

    def _list_nodes(self, span: _Span) -> Nodes:
        lows, highs = node_gains.clip_bounds(span.points, self._lows, self._highs, span.start, span.stop)
        kept = np.full(len(span.points), self._lists_arcs)
        points, thresholds = self._face.tie_points, self._face.tie_thresholds
        if len(points):
            here = (span.start <= thresholds[:, 0]) & (thresholds[:, 0] < span.stop)
            here &= (span.points[0] <= points[:, 0]) & (points[:, 0] <= span.points[-1])
            here &= self._is_open(points[:, 0], thresholds[:, 0])
            points, thresholds = points[here], thresholds[here]
            kept[np.searchsorted(span.points, points)] = True
        nodes = Nodes.between(self._order, self._costs, span.points, lows, highs, kept)
        if len(points):
            nodes.ties = nodes.find(points, thresholds)
        return nodes

    def _cut_span(self, span: _Span) -> tuple[Nodes, Bools, Bools, Ints]:
        """The nodes, those true and those false in all labelings kept, and the new ties among the rest."""
        nodes = self._list_nodes(span)
        if not len(nodes):
            return nodes, np.empty(0, dtype=bool), np.empty(0, dtype=bool), NO_ARCS
        dual = self._cut(nodes)
        excess = nodes.excess(dual)
        used = dual.arcs
        tied = np.concatenate([used, nodes.ties]) if len(nodes.ties) else used
        if dual.inside is not None and nodes.gains.all():
            inside = dual.inside
        else:
            inside = nodes.implied(excess > 0, tied, downwards=False)
        _check_proof(nodes, excess, inside)
        if self._keep == "lowest":
            return nodes, inside, ~inside, NO_ARCS
        outside = nodes.implied(excess < 0, tied, downwards=True, among=~inside)
        if self._keep == "highest":
            return nodes, ~outside, outside, NO_ARCS
        return nodes, inside, outside, used[~(inside | outside)[used[:, 0]]]


def _check_proof(nodes: Nodes, excess: Ints, inside: Bools) -> None:
    """No upper set gains more than the excess that a dual leaves, so one that gains as much is optimal."""
    if node_gains.duality_gap(nodes.gains, excess, inside) != 0:
        raise SolverError("The solver's dual does not prove its answer optimal, so there is no result.")

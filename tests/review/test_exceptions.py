"""Exempt rows, the fewest exceptions, previous labels and decisions, against trying every choice."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import monoopt
from tests.brute_force import SOLVERS, random_case


class Review:
    """A small case with review options. Its outcomes are (labels, exceptions), found without shadows."""

    def __init__(self, seed, fewest):
        self.case = case = random_case(seed, rules=True)
        rng, (n, k) = np.random.default_rng([seed, 1]), case.tables[0].shape
        self.usable = n <= 6 and not (fewest and {"votes", "costs"} & case.options.keys())
        self.exempt = (rng.random(n) < rng.choice([0, 0.3])) & (case.y >= 0)
        self.options = {"exempt": self.exempt.copy(), "exceptions": "fewest" if fewest else "none"}
        self.lows, self.highs, decided = case.lows.copy(), case.highs.copy(), np.zeros(n, dtype=bool)
        if fewest and rng.random() < 0.6:
            self.options |= {"max_up": 0, "max_down": 0, "pins": None}
            bounds = [case.options.get(side, [None] * n) for side in ("lower", "upper")]
            self.lows, self.highs = (
                np.array([end if b is None else b for b in each])
                for each, end in zip(bounds, (0, k - 1), strict=True)
            )
            self.lows = np.maximum(self.lows, case.y)
            self.highs = np.where(case.y < 0, self.highs, np.minimum(self.highs, case.y))
        self.previous = rng.integers(-1, k, size=n) if rng.random() < 0.3 else np.full(n, -1)
        if self.previous.max() >= 0:
            self.options["previous"] = [None if label < 0 else label for label in self.previous.tolist()]
        lines = []
        for row in np.flatnonzero(
            (rng.random(n) < rng.choice([0, 0.3])) & (case.y >= 0) & ~self.exempt
        ).tolist():
            kind = rng.choice(["accept", "keep", "exempt"])
            level = int(rng.integers(k) if kind == "accept" else case.y[row])
            lines.append({"id": row, "decision": kind, "new": level})
            self.exempt[row], decided[row] = kind == "exempt", True
            self.lows[row], self.highs[row] = max(self.lows[row], level), min(self.highs[row], level)
        self.options["decisions"] = pd.DataFrame(lines)
        self.excusable = fewest & (case.y >= 0) & ~decided & ~self.exempt

    def problem(self, **changes):
        return self.case.problem(**self.options | changes)

    def outcomes(self):
        """The best labelings, each with its exceptions, and their loss in hundredths."""
        case, (n, k), found = self.case, self.case.tables[0].shape, []
        every = np.array(list(itertools.product(range(k), repeat=n)))
        for size in range(n + 1):
            for chosen in itertools.combinations(np.flatnonzero(self.excusable), size):
                free = self.exempt | np.isin(range(n), chosen)
                lower, upper = np.nonzero(case.below & np.outer(~free, ~free))
                fits = np.where(free, every == case.y, (self.lows <= every) & (every <= self.highs)).all(
                    axis=1
                )
                for labels in every[fits & (every[:, lower] <= every[:, upper]).all(axis=1)]:
                    costs = [table[range(n), labels][~self.exempt].sum() for table in case.tables]
                    moved = ((labels != self.previous) & (self.previous >= 0)).sum()
                    breaking = (free & ~self.exempt & ((case.y < self.lows) | (case.y > self.highs))).sum()
                    found.append(((breaking, *costs, moved), (labels.tolist(), free.tolist())))
            if found:
                best = min(key for key, _ in found)
                return [outcome for key, outcome in found if key == best], best[1]
        return [], None


def reviews(seeds, fewest):
    return [review for seed in seeds if (review := Review(seed, fewest)).usable]


@pytest.mark.parametrize("fewest", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_optima_intervals_and_certificates_match_brute_force(solver, fewest):
    excused = 0
    for review in reviews(range(300 if solver == "flow" else 70), fewest):
        problem, (best, loss), y = review.problem(), review.outcomes(), review.case.y
        if not best:
            with pytest.raises(monoopt.InfeasibleError):
                problem.solve(solver)
            continue
        labelings = np.array([labels for labels, _ in best])
        for pick in ("lowest", "highest", "closest"):
            result = problem.solve(solver, pick)
            assert (result.labels.tolist(), result.exceptions.tolist()) in best
            assert result.labels.tolist() == problem.solve("networkx", pick).labels.tolist()
            assert (result.loss, result.status) == (pytest.approx(loss / 100), "optimal")
            assert not (result.changed & result.exceptions).any()
        assert (abs(result.ranks - y) * (y >= 0)).sum() == (abs(labelings - y) * (y >= 0)).sum(axis=1).min()
        assert np.array_equal(problem.intervals(solver), [labelings.min(axis=0), labelings.max(axis=0)])
        optimal = problem.optimal_labels(solver)
        assert [set(np.flatnonzero(line)) for line in optimal] == list(map(set, labelings.T))
        certificate = json.loads(json.dumps(problem.certificate(result, solver)))
        assert monoopt.verify(review.problem(), certificate).labels.tolist() == result.labels.tolist()
        lines = problem.explain(result, solver)
        heads = np.flatnonzero(result.exceptions & ~review.exempt)
        assert sorted(lines["row"][: len(heads)]) == heads.tolist()
        for line in lines[: len(heads)].itertuples():
            assert line.forced == all(free[line.row] for _, free in best)
        excused += len(heads)
    assert (excused > 5) == fewest


def test_listing_and_counting_leave_out_the_shadows_of_exempt_rows():
    for review in reviews(range(200), fewest=False):
        if (
            "then" in review.case.options
            or "previous" in review.options
            or not (best := review.outcomes()[0])
        ):
            continue
        problem, expected = review.problem(), sorted(labels for labels, _ in best)
        assert sorted(each.labels.tolist() for each in problem.enumerate()) == expected
        assert sorted(problem.functions().ranks.tolist()) == expected
        assert problem.count() == len(expected)
        counts = (np.array(expected)[:, :, None] == range(len(problem.levels))).sum(axis=0)
        assert problem.frequencies().counts.tolist() == counts.tolist()


@pytest.mark.parametrize("query", ["enumerate", "count", "frequencies", "to_lp", "to_pulp", "trade_off"])
@pytest.mark.parametrize("option", [{"exceptions": "fewest"}, {"previous": [0, 0]}])
def test_a_query_that_cannot_honour_an_option_names_it(query, option):
    with pytest.raises(monoopt.MonooptError, match=next(iter(option))):
        getattr(monoopt.Problem([1, 2], [1, 0], max_up=0, **option), query)()


@pytest.mark.parametrize("solver", ["highs", "pulp"])
def test_a_constraint_counts_an_exempt_row_at_its_own_label(solver):
    sizes = monoopt.ClassCount(1, at_least=2, at_most=2)
    result = monoopt.relabel([1, 2, 3], [1, 0, 0], exempt=[1, 0, 0], constraints=sizes, solver=solver)
    assert (result.labels.tolist(), result.loss) == ([1, 0, 1], 1)


def test_a_skipped_row_stays_blank_and_still_links_a_graph():
    problem = monoopt.Problem([1, 2, 3], ["B", None, "C"], levels=["C", "B"], unlabelled="skip")
    assert problem.solve().labels.tolist() == ["C", None, "C"]
    assert (problem.count(), problem.crosscheck().agree) == (2, True)
    assert monoopt.verify(problem, problem.certificate()).loss == 1


def test_a_certificate_cannot_excuse_more_rows_than_it_must():
    problem = monoopt.Problem(
        [1, 2, 3], [2, 0, 0], levels=range(3), max_up=0, max_down=1, exceptions="fewest"
    )
    certificate = problem.certificate()
    assert (certificate["version"], certificate["exceptions"]) == (3, [0])
    for exceptions, reason in [([1, 2], "may not be optimal"), ([], "not monotone"), ([7], "damaged")]:
        with pytest.raises(monoopt.CertificateError, match=reason):
            monoopt.verify(problem, certificate | {"exceptions": exceptions})
    with pytest.raises(monoopt.CertificateError, match="other exceptions"):
        monoopt.verify(
            monoopt.Problem([1, 2, 3], [2, 0, 0], levels=range(3), max_up=0, max_down=1), certificate
        )


def test_clashing_pins_offer_both_ways_out():
    with pytest.raises(monoopt.InfeasibleError, match=r"exempt.*exceptions='fewest'"):
        monoopt.relabel([1, 2], [1, 0], pins=[True, True])


def test_a_skipped_row_is_no_exception_to_the_checks():
    options = {"unlabelled": "skip", "exceptions": "fewest", "max_up": 1, "max_down": 1}
    problem = monoopt.Problem([[0], [1], [2]], [2, 1, None], levels=range(3), **options)
    assert monoopt.verify(problem, problem.certificate()).loss == 1
    assert problem.crosscheck().agree


def test_a_row_that_breaks_its_own_floor_can_be_the_one_exception():
    rules = {"levels": [0, 1], "lower": [1, None, None], "pins": [0, 1, 1], "exceptions": "fewest"}
    problem = monoopt.Problem([1, 2, 3], [0, 0, 0], **rules)
    assert problem.solve().exceptions.tolist() == [True, False, False]
    assert "fewer than 1 further" in monoopt.verify(problem, problem.certificate()).statements[1]
    released = json.loads(Path(__file__).parents[1].joinpath("proof", "certificate-2.json").read_text())
    statements = monoopt.verify(problem, released).statements
    assert "fewer than 2 further" in statements[1]
    assert "that version's rule" in statements[2]


def test_a_tie_gives_up_a_pin_and_not_a_floor():
    result = monoopt.relabel([1, 2], [0, 0], levels=[0, 1], lower=[1, None], pins=[0, 1], exceptions="fewest")
    assert (result.labels.tolist(), result.exceptions.tolist()) == ([1, 0], [False, True])

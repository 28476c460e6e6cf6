"""Ask and tell on top of a posterior."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from monoopt.active.bayes.beliefs import Belief, shortlist
from monoopt.active.bayes.evidence import Evidence, Expert
from monoopt.active.bayes.features import STAND_INS
from monoopt.active.bayes.posterior import Posterior
from monoopt.active.bayes.priors import PRIORS, make_prior
from monoopt.active.learner import Learner
from monoopt.active.state import State
from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.order.criteria import CriteriaOrder

USUAL_ERROR_RATE = 0.1
MAX_CELLS = 20_000_000  # rows times levels, and rows times criteria
MAX_PAIRS = 2_000_000_000  # rows times answered rows: two bits each
MAX_SAMPLED = 500_000  # sampled points times levels: 2 kB each on a chain


class BayesLearner(Learner):
    """Keeps a posterior over monotone functions, and asks what is expected to remove the most doubt.

    ``error_rate`` is the share of wrong answers; by default 0.1, which the additive prior adjusts to the
    answers. ``repeats`` lets it ask about a row again. ``prior`` is "additive" (labels follow a weighted
    score, more or less), "uniform" (all monotone functions are equally likely) or "auto" (both).

    >>> learner = BayesLearner([[1], [2], [3]], ["low", "high"], prior="uniform", error_rate=0.1)
    >>> learner.ask()
    1
    >>> learner.tell(1, "high")
    ()
    >>> learner.probabilities().round(2).tolist()
    [[0.55, 0.45], [0.1, 0.9], [0.05, 0.95]]
    >>> learner.predict().tolist(), round(learner.expected_errors(), 2)
    (['low', 'high', 'high'], 0.6)
    """

    _weighs_experts = True

    def __init__(
        self,
        X: Any,
        levels: Iterable[Any],
        *,
        error_rate: float | None = None,
        repeats: bool = False,
        prior: str = "auto",
        **options: Any,
    ) -> None:
        if error_rate is not None and not (isinstance(error_rate, Real) and 0 <= error_rate < 0.5):
            raise MonooptError(
                f"error_rate is the share of wrong answers, from 0 to under 0.5, not {error_rate!r}. "
                "Leave it out to have it learned."
            )
        if not isinstance(repeats, bool | np.bool_):
            raise MonooptError(f"repeats must be True or False, not {repeats!r}.")
        if not isinstance(prior, str) or prior not in PRIORS:
            raise MonooptError(f"There is no prior {prior!r}. Choose from: {', '.join(PRIORS)}.")
        super().__init__(X, levels, **options)
        self._check_size(prior)
        self.repeats, self._trusting = bool(repeats), error_rate == 0
        rate = USUAL_ERROR_RATE if error_rate is None else float(error_rate)
        expert = Expert(len(self.scale), rate, rate_is_guess=error_rate is None)
        rng = np.random.default_rng([self.seed, 0, 3])
        self._posterior = Posterior(make_prior(prior, self.pool, expert, rng), self.seed)
        self._latest: tuple[State, Belief] | None = None

    def probabilities(self) -> Floats:
        """For each row, the probability of each level, from the lowest to the highest."""
        lowest, highest = self.state.certain_intervals
        ranks = np.arange(len(self.scale))
        at_most = self._belief.shares[self.order.point_of_row].cumsum(axis=1).clip(0, 1)
        at_most[ranks < lowest[:, None]], at_most[ranks >= highest[:, None]] = 0, 1
        return np.diff(at_most, axis=1, prepend=0)

    def error_rates(self) -> dict[str | None, float]:
        """For each expert, the estimated share of wrong answers."""
        shares, wrong = self.probabilities(), {}  # type: ignore[var-annotated]
        for answer in self.answers:
            low, high = answer.ranks
            wrong.setdefault(answer.expert, []).append(1 - shares[answer.row, low : high + 1].sum())
        return {expert: float(np.mean(each)) for expert, each in wrong.items()}

    def expected_error_range(self, coverage: float = 0.9) -> tuple[int, int]:
        """A rough range around `expected_errors`."""
        mean = self.expected_errors()
        return int(mean * (1 - coverage / 2)), min(int(np.ceil(mean * (1 + coverage))), self.n_rows)

    def expected_errors(self) -> float:
        """How many of the labels of `predict` are expected to be wrong."""
        return float(self.n_rows - self.probabilities()[np.arange(self.n_rows), self._predict()].sum())

    def intervals(self, coverage: float = 0.9) -> tuple[Array, Array]:
        """For each row, two labels that enclose the true one with at least this probability."""
        lowest, highest = self._bounds(coverage)
        return self.scale.values(lowest), self.scale.values(highest)

    def settled(self, coverage: float = 0.9) -> Bools:
        """For each row, whether its interval is a single label. An answer alone may not settle its row."""
        lowest, highest = self._bounds(coverage)
        return lowest == highest

    def _bounds(self, coverage: float = 0.9) -> tuple[Ints, Ints]:
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise MonooptError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
        tail = (1 - float(coverage)) / 2
        return self._quantile(tail + 1e-12), self._quantile(1 - tail - 1e-12)

    def _predict(self) -> Ints:
        return self._quantile(0.5 - 1e-12)

    def _quantile(self, share: float) -> Ints:
        """Quantiles of monotone functions are monotone, unless rounding breaks a tie the wrong way."""
        ranks = (self._belief.shares[:, :-1].cumsum(axis=1) < share).sum(axis=1)
        ranks = self.order.max_below(ranks * (self.order.rows_per_point > 0))[self.order.point_of_row]
        return ranks.clip(*self.state.certain_intervals)

    def _choose(self, askable: Bools, pending: Sequence[int]) -> int | None:
        point_of_row = self.order.point_of_row
        if self._trusting:
            askable = askable & np.less(*self.state.trusted_intervals)
            if not askable.any():
                return None
        points = self.pool.points_of(askable)
        if not self.repeats:
            # A row equal to an answered one is the same question, so those come last.
            fresh = np.setdiff1d(points, self.state.points, assume_unique=True)
            points = fresh if len(fresh) else points
        rng = np.random.default_rng([self.seed, len(self.answers), 4, len(pending)])
        points = points[shortlist(self._belief.shares[points], self.order.rows_per_point[points], rng)[0]]
        best = points[self._belief.gains(points, point_of_row[list(pending)], rng).argmax()]
        return int((askable & (point_of_row == best)).argmax())

    @property
    def _belief(self) -> Belief:
        state = self.state
        if self._latest is None or self._latest[0] is not state:
            most = min(MAX_PAIRS // self.n_rows, MAX_SAMPLED // len(self.scale))
            if len(state.points) > most:
                raise LimitError(
                    f"The bayes learner takes {most:,} answered rows with this pool and scale; "
                    f"there are {len(state.points):,}. Use Problem(unlabelled='infer'), or 'smal'."
                )
            points = self.order.point_of_row[state.rows]
            evidence = Evidence.of(points, state.lows, state.highs, len(self.scale))
            self._latest = state, self._posterior.given(evidence, state)
        return self._latest[1]

    def _check_size(self, prior: str) -> None:
        if prior == "uniform" and self.order.n_points > (most := MAX_SAMPLED // len(self.scale)):
            raise LimitError(
                f"With {len(self.scale)} levels the uniform prior takes {most:,} distinct rows; "
                f"there are {self.order.n_points:,}. Use the prior 'auto'."
            )
        criteria = self.order.coordinates.shape[1] if isinstance(self.order, CriteriaOrder) else STAND_INS
        for count, what in ((len(self.scale), "levels"), (criteria, "criteria")):
            if self.n_rows * count > MAX_CELLS:
                raise LimitError(
                    f"With {count} {what} the bayes learner takes {MAX_CELLS // count:,} rows; "
                    f"there are {self.n_rows:,}. Use a sample of the rows, or the learner 'smal'."
                )

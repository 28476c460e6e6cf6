"""Ask and tell on top of a posterior."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from statistics import NormalDist
from typing import Unpack

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.posterior import Belief, Posterior, shortlist
from monoopt.active.bayes.priors import PRIORS, make_prior
from monoopt.active.bayes.scores import GRAPH_CRITERIA
from monoopt.active.learner import Learner, Options
from monoopt.active.state import State
from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.model.types import Levels, Table
from monoopt.order.criteria import CriteriaOrder

USUAL_ERROR_RATE = 0.1
MODEL_ERROR = 0.25  # deviation of the log of the wrong labels, for what the model leaves out
PAUSE = 10  # answers before a row equal to an answered one may be asked
MAX_CELLS = 20_000_000  # rows times levels, and rows times criteria
MAX_PAIRS = 2_000_000_000  # rows times answered rows: two bits each
MAX_SAMPLED = 500_000  # sampled points times levels: 2 kB each on a chain


class BayesLearner(Learner):
    """Keeps a posterior over monotone functions, and asks what is expected to remove the most doubt.

    ``create("bayes", ...)`` makes one. docs/bayes.md explains the method.

    Parameters
    ----------
    X : Table
        The rows to be labelled.
    levels : Levels
        The whole scale, from the lowest level to the highest.
    error_rate : float, optional
        The share of wrong answers, from 0 to under 0.5, if you know that all experts err at random at this
        rate. By default the learner works out how often each errs, and whether mostly near class boundaries.
        With 0 it stops asking once every row is `settled`.
    repeats : bool
        Whether it may ask about a row again.
    prior : str
        "additive" (labels follow a weighted score, more or less), "uniform" (all monotone functions are
        equally likely) or "auto" (both, and that labels follow a weighted sum exactly).
    **options
        Those of `Learner`.

    Examples
    --------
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
    second_opinions = True  # may a row equal to an answered one come before the new ones?

    def __init__(
        self,
        X: Table,
        levels: Levels,
        *,
        error_rate: float | None = None,
        repeats: bool = False,
        prior: str = "auto",
        **options: Unpack[Options],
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
        self._panel = Panel(ErrorRates(len(self.scale), rate), learned=error_rate is None)
        if prior == "uniform":  # with no score to judge by, only the differences between experts are learned
            self._panel = replace(self._panel, prior_answers=1e15)
        rng = np.random.default_rng([self.seed, 0, 3])
        self._posterior = Posterior(make_prior(prior, self.pool, len(self.scale), rng), self.seed)
        self._latest: tuple[State, Belief] | None = None

    def probabilities(self) -> Floats:
        """Estimate the probability of each label.

        Returns
        -------
        array of float
            A line for each row, and a column for each level from the lowest to the highest.
        """
        lowest, highest = self.state.certain_intervals
        ranks = np.arange(len(self.scale))
        at_most = self._belief.shares[self.order.point_of_row].cumsum(axis=1).clip(0, 1)
        at_most[ranks < lowest[:, None]], at_most[ranks >= highest[:, None]] = 0, 1
        return np.diff(at_most, axis=1, prepend=0)

    def error_rates(self) -> dict[str | None, float]:
        """Estimate how often each expert was wrong.

        Returns
        -------
        dict
            For each expert who has an answer, the expected share of their answers that are wrong. The
            unnamed expert is None. The learner asks about hard rows, so on others the share may be lower.
        """
        shares, wrong = self.probabilities(), defaultdict(list)
        insisted = {replace(answer, certain=False) for answer in self.answers if answer.certain}
        for answer in self.answers:
            if answer not in insisted:
                low, high = answer.ranks
                wrong[answer.expert].append(1 - shares[answer.row, low : high + 1].sum())
        return {expert: float(np.mean(each).clip(0, 1)) for expert, each in wrong.items()}

    def expected_error_range(self, coverage: float = 0.9) -> tuple[int, int]:
        """Estimate between which numbers the count of wrong labels lies.

        Parameters
        ----------
        coverage : float
            How often the range is meant to hold the true count. docs/results.md tells how often it did.

        Returns
        -------
        low, high : int
            They enclose `expected_errors`, rounded.
        """
        tail, mean = _tail(coverage), self.expected_errors()
        if mean <= tail:  # then so is the chance of any wrong label
            return 0, 0
        ranks = np.zeros(self.order.n_points, np.int64)
        ranks[self.order.point_of_row] = self._predict()
        variance = self._belief.error_variance(
            ranks, np.random.default_rng([self.seed, len(self.answers), 5])
        )
        # One more than the count is taken to be log-normal.
        spread = np.sqrt(np.log1p(max(variance, 0) / (mean + 1) ** 2) + MODEL_ERROR**2)
        low, high = (mean + 1) * np.exp(NormalDist().inv_cdf(tail) * spread * np.array([1, -1])) - 1
        return max(int(low), 0), min(int(np.ceil(high)), self.n_rows)

    def expected_errors(self) -> float:
        """Estimate how many of the labels of `predict` are wrong.

        Returns
        -------
        float
            The mean under the posterior. `expected_error_range` tells how far off it may be.
        """
        return float(self.n_rows - self.probabilities()[np.arange(self.n_rows), self._predict()].sum())

    def intervals(self, coverage: float = 0.9) -> tuple[Array, Array]:
        """Find two labels for each row that probably enclose the true one.

        Parameters
        ----------
        coverage : float
            The least probability that they do.

        Returns
        -------
        lowest, highest : array
            The two ends, for each row.
        """
        lowest, highest = self._bounds(coverage)
        return self.scale.values(lowest), self.scale.values(highest)

    def settled(self, coverage: float = 0.9) -> Bools:
        """Find the rows whose interval is a single label. An answer alone may not settle its row.

        Parameters
        ----------
        coverage : float
            That of the `intervals`.

        Returns
        -------
        array of bool
            One for each row.
        """
        lowest, highest = self._bounds(coverage)
        return lowest == highest

    def _bounds(self, coverage: float = 0.9) -> tuple[Ints, Ints]:
        tail = _tail(coverage)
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
            askable = askable & np.not_equal(*self.state.trusted_intervals)
            if self.settled()[askable].all():
                return None
        points = self.pool.points_of(askable)
        if not self.repeats:
            fresh = np.setdiff1d(points, self._stale_points(), assume_unique=True)
            points = fresh if len(fresh) else points
        rng = np.random.default_rng([self.seed, len(self.answers), 4, len(pending)])
        belief = self._belief.for_questions
        points = points[shortlist(belief.shares[points], self.order.rows_per_point[points], rng)[0]]
        best = points[belief.gains(points, point_of_row[list(pending)], rng).argmax()]
        return int((askable & (point_of_row == best)).argmax())

    def _stale_points(self) -> Ints:
        """A row equal to an answered one is the same question, so those come last.

        Once answers contradict each other a second opinion is worth having, after a pause.
        """
        state = self.state
        has_equals = self.order.n_points < self.n_rows
        if self.second_opinions and has_equals and np.greater(*state.trusted_intervals).any():
            return np.unique(self.order.point_of_row[state.rows[-PAUSE:]])
        return state.points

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
            answers = AnswerTable.of(state.answers, self.order.point_of_row, self._panel)
            self._latest = state, self._posterior.given(answers, state)
        return self._latest[1]

    def _check_size(self, prior: str) -> None:
        if prior == "uniform" and self.order.n_points > (most := MAX_SAMPLED // len(self.scale)):
            raise LimitError(
                f"With {len(self.scale)} levels the uniform prior takes {most:,} distinct rows; "
                f"there are {self.order.n_points:,}. Use the prior 'auto'."
            )
        criteria = (
            self.order.coordinates.shape[1] if isinstance(self.order, CriteriaOrder) else GRAPH_CRITERIA
        )
        for count, what in ((len(self.scale), "levels"), (criteria, "criteria")):
            if self.n_rows * count > MAX_CELLS:
                raise LimitError(
                    f"With {count} {what} the bayes learner takes {MAX_CELLS // count:,} rows; "
                    f"there are {self.n_rows:,}. Use a sample of the rows, or the learner 'smal'."
                )


def _tail(coverage: float) -> float:
    if not (isinstance(coverage, Real) and 0 < coverage < 1):
        raise MonooptError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
    return (1 - float(coverage)) / 2

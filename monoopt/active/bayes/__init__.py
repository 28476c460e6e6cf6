"""The learner that keeps a posterior over monotone functions."""

from monoopt.active.bayes.learner import BayesLearner

__all__ = ["BayesLearner"]

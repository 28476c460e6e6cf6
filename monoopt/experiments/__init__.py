"""Compare active learners on simulated experts and pools. See docs/experiments.md."""

from monoopt.experiments.experts import Oracle
from monoopt.experiments.generators import generate
from monoopt.experiments.measures import quality
from monoopt.experiments.restarting import RestartingLearner
from monoopt.experiments.results import Results
from monoopt.experiments.runner import run

__all__ = ["Oracle", "RestartingLearner", "Results", "generate", "quality", "run"]

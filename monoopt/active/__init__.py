"""Active learning under monotonicity: label a whole pool from a few answers."""

from monoopt.active.catalogue import create
from monoopt.active.events import Answer, ContradictionError, Retraction, Skip
from monoopt.active.learner import Learner
from monoopt.active.state import State

__all__ = ["Answer", "ContradictionError", "Learner", "Retraction", "Skip", "State", "create"]

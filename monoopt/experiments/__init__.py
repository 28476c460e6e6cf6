"""Simulated experts and pools on which to compare learners. ``monoopt experiment`` runs a grid of them."""

from monoopt.experiments.measures import quality
from monoopt.experiments.oracle import Oracle
from monoopt.experiments.pools import generate

__all__ = ["Oracle", "generate", "quality"]

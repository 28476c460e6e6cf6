"""Exact solvers. Each back end finds the heaviest upper set of some nodes, with a dual that proves it."""

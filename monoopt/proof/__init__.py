"""Checks that see only the problem as stated, and share no code with the solvers."""

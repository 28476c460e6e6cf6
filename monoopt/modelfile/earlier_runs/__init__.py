"""Ties between a run and the files of earlier runs: their labels and their certificates."""

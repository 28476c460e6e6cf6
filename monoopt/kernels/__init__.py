"""Compiled loops. They take arrays and scalars, trust their callers, and know nothing of labels or files."""

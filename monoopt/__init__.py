"""Exact monotone relabeling."""

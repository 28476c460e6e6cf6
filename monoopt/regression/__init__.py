"""Isotonic regression of a measured label, and of the distribution over levels."""

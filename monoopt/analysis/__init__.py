"""Questions about all the optima of a problem, and proofs of its answer."""

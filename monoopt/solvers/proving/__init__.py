"""The solvers' side of the independent checks: writing certificates, and the cross-check."""

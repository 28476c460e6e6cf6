"""A statement as the solvers take it: cost tables, bounds and side rules, in integers on a compiled order."""

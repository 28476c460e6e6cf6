"""Which rows are below which, found quickly: ranks, equal rows, the dominance tree and graphs."""

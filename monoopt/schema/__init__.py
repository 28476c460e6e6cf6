"""The columns and rows of a fit: how new rows are read, bounded and stored. Every kind of fit uses it."""

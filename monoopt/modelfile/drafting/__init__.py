"""Draft a model file from a table, for `monoopt init`."""

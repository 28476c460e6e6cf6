"""The page on which an expert labels a table by answering few questions."""

"""From the cells of a table to its criteria, labels and other columns."""

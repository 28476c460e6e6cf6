"""The page on which people decide the changes of a repair, one at a time."""

"""How loops are compiled. A kernel takes arrays and scalars, and stands beside the code that calls it."""

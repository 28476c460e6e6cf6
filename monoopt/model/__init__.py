"""A problem as integers: its order, scale, costs and rules. Nothing here solves anything."""

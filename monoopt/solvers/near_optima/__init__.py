"""The labelings within a given cost of the optimum, found from the optimal flow."""

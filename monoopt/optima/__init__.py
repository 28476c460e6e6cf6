"""Questions about all the optima: intervals, listing, counting, sampling, subsets and the trade-off."""

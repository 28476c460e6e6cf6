"""The closure problem on pairs of a point and a threshold, and the optimal face that each cut leaves."""

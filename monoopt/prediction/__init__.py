"""A monotone model of the labels: it rates new cases, gives rules, and finds suspect labels."""

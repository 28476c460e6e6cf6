"""Test a fitted model of any kind for reversals, by varying one column at a time."""

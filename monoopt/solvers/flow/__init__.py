"""The maximum flow, in compiled code."""

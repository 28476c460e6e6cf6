"""The problem as the caller stated it, checked and frozen. Nothing here solves anything."""

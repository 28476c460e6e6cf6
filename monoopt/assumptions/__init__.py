"""What a result rests on that nobody stated, and whether the data speak against it."""

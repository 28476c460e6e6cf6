"""The predictor: fitting it, rating new cases, its rules and its file."""

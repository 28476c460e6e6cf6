"""Side constraints, which make the problem an integer program."""

"""What the user asked for: the keys of a model file, and the options that override them."""

"""From a table or a model file to a Problem, and the draft that `monoopt init` writes."""

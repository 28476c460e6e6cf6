"""From users' tables and model files to a problem, and back. Nothing here is public: the command line is."""

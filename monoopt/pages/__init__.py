"""Web pages: the report and the labelling page. Nothing here is public: the command line is."""

"""One self-contained page about a repair, for someone who never ran the tool."""

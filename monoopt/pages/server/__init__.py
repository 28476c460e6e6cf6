"""Serving a page to the one person at this machine who started the command."""

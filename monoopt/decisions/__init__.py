"""What people decide about a repair: the lines of a list, where a review stands, and the list as a file."""

"""What a person needs to judge a repair: conflicts, warnings, reasons and the agenda."""

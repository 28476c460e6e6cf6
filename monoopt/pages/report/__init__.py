"""One self-contained page about a relabeling, for someone who never ran the tool."""

from monoopt.pages.report.page import report_on

__all__ = ["report_on"]

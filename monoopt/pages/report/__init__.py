"""One self-contained page about a relabeling, for someone who never ran the tool."""

from monoopt.pages.report.page import render_report, report_on

__all__ = ["render_report", "report_on"]

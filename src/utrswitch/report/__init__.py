"""The sections of the report, and what turns its notebook into a page."""

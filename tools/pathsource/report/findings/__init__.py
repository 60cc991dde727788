"""The text of a contrast's findings, shared by the page, the PDF summary and the MultiQC table."""

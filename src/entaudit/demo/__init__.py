"""A synthetic corpus to try entaudit on. Its abstracts, findings and links are invented."""

"""Turns documents into terminal text, Markdown, LaTeX, CSV, HTML and plots."""

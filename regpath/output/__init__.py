"""Outcomes -> Rich tables, CSV and JSON files, figures, animations and the HTML page."""

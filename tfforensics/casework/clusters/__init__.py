"""Grouping photos by camera."""

"""Enrolling cameras, and reading what the library holds for them."""

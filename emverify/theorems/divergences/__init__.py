"""Sections 4 and 5: divergences and dimension reduction."""

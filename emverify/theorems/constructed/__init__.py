"""Constructed instances."""

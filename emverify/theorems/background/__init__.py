"""Sections 2 and 3: background and exponential families."""

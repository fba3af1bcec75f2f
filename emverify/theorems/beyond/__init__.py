"""Section 9: beyond exponential families."""

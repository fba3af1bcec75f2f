"""Section 10: examples."""

"""Section 7: EM for constrained exponential families."""

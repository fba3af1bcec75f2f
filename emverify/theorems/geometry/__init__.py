"""Section 8: alternating Bregman projections."""

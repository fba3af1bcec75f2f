"""Section 6: the abstract convergence theorem."""

"""The property tests: in each, a strategy meets a claim."""

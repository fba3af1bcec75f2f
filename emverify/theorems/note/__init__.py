"""The discrete note."""

"""Models for real data."""

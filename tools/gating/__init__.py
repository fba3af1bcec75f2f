"""The parts of the regression gate."""


class CannotMeasure(Exception):
    """The gate has no verdict to give."""

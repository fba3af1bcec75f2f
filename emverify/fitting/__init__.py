"""`fit`: from a table to an estimate that has been examined."""

from emverify.fitting.entry import Fit, fit

__all__ = ["Fit", "fit"]

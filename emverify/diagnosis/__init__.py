"""What a point that EM reached is: a maximum, a saddle, a boundary; its rate and its standard errors."""

from emverify.diagnosis.examination import Examination, Verdict, examine

__all__ = ["Examination", "Verdict", "examine"]

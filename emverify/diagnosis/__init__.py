"""What a run of EM did, how much it has still to gain, and what to do next."""

from emverify.diagnosis.entry import diagnose
from emverify.diagnosis.examination import Examination as Examination
from emverify.diagnosis.examination import examine as examine
from emverify.diagnosis.result import Diagnosis, Split, Stretch

__all__ = ["Diagnosis", "Split", "Stretch", "diagnose"]

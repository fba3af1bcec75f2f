"""What a run of EM did. `diagnose` follows it to its limit, and `examine` says what one point is."""

from emverify.diagnosis.entry import diagnose
from emverify.diagnosis.examination import Examination, examine
from emverify.diagnosis.result import Diagnosis, Split, Stretch, Verdict

__all__ = ["Diagnosis", "Examination", "Split", "Stretch", "Verdict", "diagnose", "examine"]

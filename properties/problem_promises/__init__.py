"""The parts of a problem."""

CLAIMS = (
    "problem-conditioning",
    "problem-censoring",
    "problem-faces",
    "problem-membership",
    "problem-curves",
    "problem-surfaces",
    "problem-regions",
    "problem-functions",
    "problem-derivatives",
    "problem-limits",
)

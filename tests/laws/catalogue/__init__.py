"""Faulty and sound implementations of EM, written to measure the laws. The labels are model-labelled."""

from tests.laws.catalogue import counts, gaussian, linear, markov, missing

_MODULES = (gaussian, missing, counts, markov, linear)
FAULTS = [entry for module in _MODULES for entry in module.FAULTS]
SOUND = [entry for module in _MODULES for entry in module.SOUND]

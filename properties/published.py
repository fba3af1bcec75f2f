"""Real data, which meet the same claims as generated problems do."""

from emverify import instances

LINKAGE, ABO, MOTHS = instances.linkage(), instances.abo(), instances.moths()
MURRAY_SADDLE, MURRAY_MAXIMUM = instances.murray(0), instances.murray(0.1)

REAL = (LINKAGE, ABO, MOTHS, MURRAY_SADDLE, MURRAY_MAXIMUM)

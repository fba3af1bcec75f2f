"""On the toy's path. asv imports pympler if it can, and with it numpy: half of each worker's short life."""

raise ImportError("the toy has no mem_ benchmark")

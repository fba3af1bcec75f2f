"""What mixtures and hidden Markov models share: normal or Poisson components, and starts from clusters."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from emverify.models.base import BaseModel, Params
from emverify.models.normals import Normals
from emverify.models.poissons import Poissons
from emverify.models.seeding import Clustering, Sample
from emverify.models.table import TiledTable


class ComponentModel(BaseModel):
    def __init__(self, table: TiledTable, emissions: Normals | Poissons) -> None:
        emissions.check_data(table)
        self._emissions = emissions
        self.noun = emissions.noun
        self._use(table)
        self.columns = [column.name for column in table.columns]
        self.is_unimodal = emissions.count == 1
        self.rate_blocks = ("rates",) if isinstance(emissions, Poissons) else ()

    def _use(self, table: TiledTable) -> None:
        self._table = table
        self.rows = table.data
        self.count = table.count

    def project(self, params: Params) -> Params:
        return self._emissions.project(params)

    def collapse(self, params: Params) -> str | None:
        return self._emissions.collapse(params)

    def spike(self, params: Params) -> str | None:
        return self._emissions.spike(params, self.rows)

    def starts(self, rng: np.random.Generator) -> Iterator[Params]:
        return (self._start(clustering, rng) for clustering in self._sample(rng).varied(rng))

    def _axis_titles(self, name: str) -> list[list[Any]]:
        if self.kinds[name] == "spd":
            return super()._axis_titles(name)
        return [self.columns] if self.kinds[name] != "simplex" and len(self.shapes[name]) > 1 else []

    def _random_start(self, rng: np.random.Generator) -> Params:
        return self._start(self._sample(rng).rough(rng), rng)

    def _sample(self, rng: np.random.Generator) -> Sample:
        return Sample(*self._table.sample(rng), self._emissions.count)

    @abstractmethod
    def _start(self, clustering: Clustering, rng: np.random.Generator) -> Params: ...

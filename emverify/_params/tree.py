"""Parameters as people hold them, to and from named arrays.

Reproducers carry this file, so of emverify it imports only `tensors`, which they carry too.
"""

import copy
import dataclasses
import enum
import operator
import reprlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from emverify._params.tensors import detached, framework_of, is_half_precision, tensor_like

Builder = Callable[[Mapping[str, Any]], Any]
NUMBERS = (int, float, np.number)
MIN_LOG = -700.0  # its exponential is still a normal double, so a finite logarithm stays finite


class ParamTree:
    """The nest of dicts, tuples, lists and dataclasses in `start`. Each array of numbers in it is a block.

    The blocks in `logs` are logarithms, and are read and given as their exponentials.
    """

    def __init__(self, start: Any, logs: Collection[str] = (), argument: str = "start") -> None:
        self.logs, self._argument = logs, argument
        self.leaves: dict[str, Any] = {}
        self.has_tensors = False
        """Whether any block belongs to torch or JAX. `leaves` holds those as numpy arrays."""
        self._getters: dict[str, Callable[[Any], Any]] = {}
        self._keys: dict[str, tuple[Any, ...]] = {}
        self.nest = self._visit(start, "", (), lambda params: params)
        """Puts named arrays, unchanged, into the structure of `start`."""

    def read(self, params: Any) -> dict[str, Any]:
        """The blocks of `params`, which may hold more. It raises what indexing raises if one is absent."""
        named = {name: np.asarray(detached(get(params))) for name, get in self._getters.items()}
        for name in self.logs:
            logs = named[name]
            named[name] = np.exp(np.where(logs > -np.inf, np.maximum(logs, MIN_LOG), logs))
        return named

    def build(self, named: Mapping[str, Any]) -> Any:
        """The inverse of `read`."""
        if self.logs:
            with np.errstate(divide="ignore"):
                named = {**named, **{name: np.log(named[name]) for name in self.logs}}
        return self.nest(named)

    def sibling_groups(self) -> list[list[str]]:
        """Groups of blocks whose keys differ in one place only, as the weights in a list of components do."""
        groups = defaultdict(list)
        for name, keys in self._keys.items():
            if len(keys) > 1:
                for place in range(len(keys)):
                    groups[keys[:place], keys[place + 1 :]].append(name)
        return [names for names in groups.values() if len(names) > 1]

    def _visit(self, value: Any, name: str, keys: tuple[Any, ...], get: Callable[[Any], Any]) -> Builder:
        def part(key: Any, inner: Any, fetch: Callable[[Any, Any], Any] = operator.getitem) -> Builder:
            if isinstance(key, str) and (fetch is getattr or not name):
                label = f"{name}.{key}" if name else key
            else:
                label = f"{name or 'params'}[{key.item() if isinstance(key, np.generic) else key!r}]"
            path = (*keys, *key) if isinstance(key, tuple) else (*keys, key)
            return self._visit(inner, label, path, lambda params: fetch(get(params), key))

        if _is_setting(value):
            return lambda named: copy.copy(value)
        if isinstance(value, Mapping):
            entries = [(key, part(key, inner)) for key, inner in value.items()]
            return lambda named: _like(value, {key: build(named) for key, build in entries})
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            given = [field.name for field in dataclasses.fields(value) if field.init]
            fields = [(key, part(key, getattr(value, key), getattr)) for key in given]
            return lambda named: dataclasses.replace(value, **{key: build(named) for key, build in fields})
        if hasattr(value, "_fields"):
            items = [part(key, getattr(value, key), _field(at)) for at, key in enumerate(value._fields)]
            return lambda named: value._make(build(named) for build in items)
        if isinstance(value, list | tuple) and not _is_table(value, outermost=not keys):
            items = [part(at, inner, _item(len(value))) for at, inner in enumerate(value)]
            return lambda named: type(value)(build(named) for build in items)
        return self._leaf(value, name, keys, get)

    def _leaf(self, value: Any, name: str, keys: tuple[Any, ...], get: Callable[[Any], Any]) -> Builder:
        if not (isinstance(value, (*NUMBERS, list, tuple)) or hasattr(value, "__array__")):
            raise ValueError(
                f"{self._argument} must be numbers and arrays, in dicts, tuples, lists or dataclasses, "
                f"but {name or 'it'} is {reprlib.repr(value)}"
            )
        name = name or "params"
        self.leaves[name], self._keys[name] = value, keys
        self._getters[name] = (lambda params: _aligned(get(params), value)) if hasattr(value, "iloc") else get
        if type(value) is np.ndarray:
            return lambda named: named[name]
        if framework_of(value):
            if is_half_precision(value):
                raise ValueError(
                    f"{self._argument} must be in single or double precision, but {name} is {value.dtype}"
                )
            self.leaves[name], self.has_tensors = np.asarray(detached(value)), True
            return lambda named: tensor_like(value, named[name])
        return lambda named: _as(value, named[name])


def _is_setting(value: Any) -> bool:
    """Whether this is no parameter, and is only passed along."""
    empty = isinstance(value, list | tuple | dict) and not value
    return empty or value is None or isinstance(value, str | bool | enum.Enum) or hasattr(value, "__name__")


def _is_table(value: Any, outermost: bool = False) -> bool:
    """Whether these are the rows of one array. A tuple of arrays at the top is rather a list of blocks."""
    if type(value) not in (list, tuple):
        return type(value) is np.ndarray or (isinstance(value, NUMBERS) and not isinstance(value, bool))
    shapes = {np.shape(row) if _is_table(row) else None for row in value}
    return (
        len(shapes) == 1 and None not in shapes and not (outermost and type(value) is tuple and any(shapes))
    )


def _like(mapping: Any, entries: dict[Any, Any]) -> Any:
    if type(mapping) is dict or not isinstance(mapping, dict):
        return entries
    same = copy.copy(mapping)
    for key, value in entries.items():  # a Counter's update would add
        same[key] = value
    return same


def _field(place: int) -> Callable[[Any, str], Any]:
    return lambda items, key: getattr(items, key) if hasattr(items, "_fields") else items[place]


def _item(count: int) -> Callable[[Any, int], Any]:
    def fetch(items: Any, place: int) -> Any:
        if len(items) != count:
            raise IndexError(place)
        return items[place]

    return fetch


def _aligned(found: Any, table: Any) -> Any:
    """pandas matches by label, and `groupby` sorts the labels."""
    return found.reindex_like(table) if hasattr(found, "reindex_like") else found


def _as(template: Any, array: Any) -> Any:
    """`array` as a list, a number or a pandas object, if `template` is one."""
    if isinstance(template, list | tuple):
        return type(template)(_as(item, row) for item, row in zip(template, array, strict=True))
    if isinstance(template, NUMBERS):
        return array[()]
    if hasattr(template, "columns"):
        return type(template)(array, template.index, template.columns)
    return type(template)(array, template.index, name=template.name) if hasattr(template, "iloc") else array

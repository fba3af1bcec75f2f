"""A failure as a program that needs only numpy and the code under test."""

import base64
import inspect
import os
import pickle
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from emverify.laws.findings import Finding
from emverify.laws.subject import Subject

LONGEST_LITERAL = 20_000  # numbers. Larger arrays are pickled

_HELPERS = """\
def blocks(params):
    named = params if isinstance(params, dict) else {"params": params}
    return {name: np.asarray(block) for name, block in named.items()}

def advance(params):
    return step(copy.deepcopy(params), data)

def prior(params):
    return log_prior(copy.deepcopy(params)) if log_prior else 0.0

def objective(params):
    return loglik(copy.deepcopy(params), data) + prior(params)
"""


def reproducer(subject: Subject, finding: Finding, data: Any) -> str:
    """It calls the code as it is when the program runs, so it stops raising once the fault is mended."""
    needed = [name for name in ("q", "sample") if f"{name}(" in finding.proof and getattr(subject, name)]
    functions = {name: getattr(subject, name) for name in ("step", "loglik", "log_prior", *needed)}
    functions = {name: function for name, function in functions.items() if function}
    values = {"data": data, **finding.witness}
    sources = {name: _source(value) for name, value in values.items()}
    imports, found = _located(functions)
    missing = [name for name in functions if name not in found] + [n for n, s in sources.items() if s is None]
    arguments = [*(name for name in functions if name != "log_prior"), *(n for n in missing if n in values)]
    body = "\n".join([*(f"{n} = {s}" for n, s in sources.items() if s), "", _HELPERS, finding.proof])
    if missing:
        ask = f"These could not be saved or imported: {', '.join(missing)}. Call reproduce(...) with them."
        main = f"sys.exit({ask!r})"
    else:
        main = "\n".join(
            [*imports, f"reproduce({', '.join(f'{name}={code}' for name, code in found.items())})"]
        )
    return (
        f"# {finding.law}: {' '.join(finding.headline.split())}\n"
        "import base64, copy, importlib, pickle, runpy, sys\n\n"
        "import numpy as np\nfrom numpy import inf, nan\n\n\n"
        f"def reproduce({', '.join(arguments)}, log_prior=None):\n{textwrap.indent(body, '    ')}\n\n\n"
        f'if __name__ == "__main__":\n{textwrap.indent(main, "    ")}\n'
    )


def _located(functions: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
    """Statements that load the functions' modules, and an expression for each that has a name there."""
    modules: dict[str, tuple[str, list[str]]] = {}
    found = {}
    for role, function in functions.items():
        # A partial or a bound method has no name of its own, but pickle refers to its code by name.
        space = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", {})
        name = next((name for name, value in space.items() if value is function), None)
        pickled = None if name else _source(function)
        if (name or pickled) and os.path.isfile(file := space.get("__file__") or ""):
            variable = f"code_{len(modules)}"
            variable, _ = modules.setdefault(file, (variable, _loading(variable, space)))
            found[role] = pickled or f"{variable}[{name!r}]"
    return [line for _, lines in modules.values() for line in lines], found


def _loading(variable: str, space: dict[str, Any]) -> list[str]:
    path, name = Path(space["__file__"]).resolve(), space["__name__"]
    if name.startswith("emverify.adapters."):  # these need only their library, so they can be carried along
        text = "".join(f"    {line!r}\n" for line in path.read_text("utf-8").splitlines(keepends=True))
        return [f"{variable} = {{'__name__': '__main__'}}", f"exec(\n{text}    , {variable}\n)"]
    if space.get("__package__") and name in sys.modules and name != "__main__":
        root = path.parents[name.count(".") + (path.name == "__init__.py")]
        return [f"sys.path.insert(0, {str(root)!r})", f"{variable} = vars(importlib.import_module({name!r}))"]
    lines = [f"sys.path.insert(0, {str(path.parent)!r})", f"{variable} = runpy.run_path({str(path)!r})"]
    named = f"globals().update({{k: v for k, v in {variable}.items() if callable(v)}})  # for pickle"
    return lines + [named] * (name == "__main__")


def _source(value: Any) -> str | None:
    """An expression that rebuilds `value` exactly, or None."""
    if type(value) in (type(None), bool, int, float, str):
        return repr(value)
    if type(value) is np.ndarray and value.dtype.kind in "fiub" and 0 < value.size <= LONGEST_LITERAL:
        return f"np.array({value.tolist()!r}, dtype={value.dtype.name!r})"
    if isinstance(value, np.floating | np.integer):
        return f"np.{value.dtype.name}({value.item()!r})"
    if type(value) in (tuple, list, dict):
        parts = [_source(part) for part in (value.values() if isinstance(value, dict) else value)]
        if None in parts:
            return None
        if isinstance(value, dict):
            return (
                "{"
                + "".join(f"\n    {key!r}: {part}," for key, part in zip(value, parts, strict=True))
                + "\n}"
            )
        return ("({})" if isinstance(value, tuple) else "[{}]").format("".join(f"{part}, " for part in parts))
    try:
        return f"pickle.loads(base64.b64decode({base64.b64encode(pickle.dumps(value))!r}))"
    except Exception:
        return None


def write(program: str, folder: str | os.PathLike[str] | None) -> Path:
    """Save it under a new name, so that nothing is overwritten."""
    if folder is not None:
        os.makedirs(folder, exist_ok=True)
    handle, name = tempfile.mkstemp(".py", "emverify_failure_", folder)
    with open(handle, "w", encoding="utf-8") as file:
        file.write(program)
    return Path(name)

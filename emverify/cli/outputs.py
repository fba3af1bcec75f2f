"""Files that commands write: never over an input, and either whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from emverify.cli.interrupts import at_interrupt


@contextmanager
def writing(option: str, path: Path, *inputs: Path | None) -> Iterator[TextIO]:
    """A file that becomes `path` if the block ends well. Enter it before the work, so that it fails early."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{option} must name a regular file, but {path} is not one")
    if target.exists() and any(given and given.exists() and target.samefile(given) for given in inputs):
        raise ValueError(f"{option} would overwrite {path}, which is an input")
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    discard = partial(draft.unlink, missing_ok=True)
    with at_interrupt(discard):
        try:
            file = draft.open("x", encoding="utf-8", newline="")
        except OSError as error:
            raise ValueError(f"{option} cannot write {path}: {error.strerror}") from None
        try:
            with file:
                yield file
            draft.replace(target)
        finally:
            discard()

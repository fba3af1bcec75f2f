"""A running `Rscript` that has loaded the user's file.

Requests and replies have pipes of their own, so nothing that the code prints or reads can disturb them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from pathlib import Path
from typing import IO, Any

import numpy as np

from emverify._core.errors import ProcessEnded
from emverify._core.numerics import Array
from emverify._probing.calls import ForeignError
from emverify.laws.r.values import decoded, encoded

Action = IntEnum("Action", "VALUE PARAMS DATA CASE FIT SOURCE")
"""See `actions` in server.R."""

SERVER = Path(__file__).with_name("server.R")
DOUBLE = np.dtype(float).itemsize


class RError(ForeignError):
    """What `stop` raised."""


class Session:
    def __init__(
        self,
        process: subprocess.Popen[bytes],
        requests: int,
        replies: IO[bytes],
        output: IO[bytes],
        folder: str,
    ) -> None:
        self._process, self._folder = process, folder
        self._requests = requests
        self._replies = replies
        self._output = output

    def ask(self, action: Action, *arguments: Any) -> Any:
        request = np.concatenate([[action], *map(encoded, arguments)], dtype=float)
        unsent = memoryview(np.append(len(request), request).tobytes())
        try:
            while unsent:
                unsent = unsent[os.write(self._requests, unsent) :]
        except BrokenPipeError:
            raise ProcessEnded(self._process.wait()) from None
        return self.reply()

    def reply(self) -> Any:
        """The first is the names that the file defines. What R has printed goes to `sys.stdout`."""
        try:
            numbers = iter(self._read(int(self._read(1)[0])).tolist())
        finally:
            self._pass_on_output()
        succeeded, value = next(numbers), decoded(numbers)
        if not succeeded:
            raise RError(value)
        return value

    def close(self) -> None:
        """It may be called from another thread, while R is busy."""
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, count: int) -> Array:
        received = self._replies.read(count * DOUBLE)
        if len(received) < count * DOUBLE:
            raise ProcessEnded(self._process.wait())
        return np.frombuffer(received)

    def _pass_on_output(self) -> None:
        self._output.seek(0)
        if printed := self._output.read():
            self._output.truncate(0)
            sys.stdout.write(printed.decode(errors="replace"))


@contextmanager
def running(path: Path) -> Iterator[Session]:
    """Start R on the file, from the current folder, as `Rscript FILE.R` would."""
    if not path.resolve(strict=True).is_file():
        raise ValueError(f"{path} is not a file")
    if os.name != "posix":
        raise ValueError("R code can be checked on Linux and macOS. On Windows, use WSL")
    if not (rscript := shutil.which("Rscript")):
        raise ValueError(
            f"{path} needs R, but Rscript is not on the PATH. Install R, or add its bin folder to the PATH"
        )
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        output = stack.enter_context(open(Path(folder, "output"), "a+b", buffering=0))
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        stack.callback(os.close, requests)
        reader = stack.enter_context(open(replies, "rb"))
        settings = {
            "EMVERIFY_FILE": str(path.absolute()),
            "EMVERIFY_REQUESTS": f"/dev/fd/{its_requests}",
            "EMVERIFY_REPLIES": f"/dev/fd/{its_replies}",
            "TMPDIR": folder,
        }
        try:
            process = subprocess.Popen(
                [rscript, SERVER],
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=(its_requests, its_replies),
                start_new_session=True,  # a Ctrl-C is for us, and must not look like a crash of the code
            )
        finally:
            os.close(its_requests)
            os.close(its_replies)
        session = Session(process, requests, reader, output, folder)
        stack.callback(session.close)
        yield session

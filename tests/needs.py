"""Tests that need more than Python skip without it, except where EMVERIFY_NO_SKIPS is set, as in .ci/run."""

import os
import shutil
import subprocess

import pytest


def lacking(what):
    if os.environ.get("EMVERIFY_NO_SKIPS"):
        pytest.fail(f"needs {what}, and EMVERIFY_NO_SKIPS forbids skipping")
    pytest.skip(f"needs {what}")


def program(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} on the PATH")


def success(what, command, **options):
    """Run a probe, such as a look-up in a package registry."""
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=60, **options)
    except subprocess.SubprocessError:
        lacking(what)

"""Check the papers' claims on generated problems."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="claims to check (default: all)")


def run(options: argparse.Namespace) -> int:
    import pytest

    return int(pytest.main(["--pyargs", "emverify.properties", "-k", " or ".join(options.ids)]))

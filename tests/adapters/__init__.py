from importlib import import_module

from tests.needs import lacking


def imported(module):
    try:
        return import_module(module)
    except ImportError:
        return lacking(module)

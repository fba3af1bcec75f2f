"""Every property in properties/."""

import pkgutil
from importlib import import_module


def properties_of(module):
    tests = vars(import_module(f"emverify.properties.{module}")).values()
    return [mark.kwargs["subject"] for test in tests for mark in getattr(test, "pytestmark", [])]


PROPERTIES = [
    subject
    for module in pkgutil.iter_modules(import_module("emverify.properties").__path__)
    for subject in properties_of(module.name)
]

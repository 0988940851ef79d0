"""Finds the programs and npm packages of others that some tests need."""
import os
import shutil

import pytest

from harness.workspace import TESTS

NODE_MODULES = TESTS / "node_modules"


def missing(what):
    """Skips the test; but in CI nothing may go untested."""
    message = f"{what} is missing; ./bootstrap check installs it"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)


def program(name):
    """Its path."""
    return shutil.which(name) or missing(name)


def node(*packages):
    """The path of node, for a script under tests/ that imports these packages."""
    for package in packages:
        if not (NODE_MODULES / package).is_dir():
            missing(f"the npm package {package}")
    return program("node")

"""These tests need neither a GPU nor the toolkit."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def warptop_path(pytestconfig, tmp_path_factory):
    """In a build tree of its own, with a collector that nothing loads."""
    named = os.environ.get("WARPTOP", pytestconfig.rootpath / "build/tui/warptop")
    root = tmp_path_factory.mktemp("tree")
    for folder in ("tui", "collectors", "meson-info"):
        (root / folder).mkdir()
    (root / "collectors/libwarptop.so").touch()
    return Path(shutil.copy(pytestconfig.invocation_params.dir / named, root / "tui/warptop"))


@pytest.fixture
def tuned():
    """The command of a stand-in program, which tuned.py describes."""
    return [sys.executable, "-B", str(Path(__file__).with_name("tuned.py"))]


@pytest.fixture
def gate(warptop):
    """The JSON of a gate of 5%, whose outcome must be as given."""

    def run(old, new, outcome, *options):
        result = warptop("diff", "--format=json", "--fail-slower=5", *options, old, new)
        document = json.loads(result.stdout)
        assert document["gate"]["outcome"] == outcome, (document["gate"], document["run"])
        assert result.returncode == (outcome != "passed")
        return document

    return run

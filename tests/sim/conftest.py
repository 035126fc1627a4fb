"""The builds of the simulator. tests/scripts/simulator makes them."""

import dataclasses
import json
import subprocess
from pathlib import Path

import pytest

from harness import ROOT


@dataclasses.dataclass(frozen=True)
class Simulator:
    binary: Path

    def call(self, *words):
        command = [self.binary, *map(str, words)]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace", check=False)

    def passes(self, *words):
        """The summary of a call in which every rule must hold."""
        done = self.call(*words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture
def optimised():
    return Simulator(ROOT / "build/bin/nacre-sim")


@pytest.fixture
def sanitized():
    return Simulator(ROOT / "build/sanitizers/bin/nacre-sim")


@pytest.fixture
def by_clang():
    return Simulator(ROOT / "build/clang/bin/nacre-sim")

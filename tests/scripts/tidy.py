#!/usr/bin/env python3
"""Runs clang-tidy on every C file of the project, once each and on all cores.

Takes a configured build folder, and then any further flags for clang-tidy.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT

FOLDERS = ("fuzz", "modules", "server", "sim", "tests")


def choose_commands(build: Path) -> dict[Path, dict[str, str]]:
    """A module is compiled twice. Its real build is the one to check, without the simulator's planted faults."""
    commands = json.loads((build / "compile_commands.json").read_text())
    commands.sort(key=lambda command: "-DNACRE_SIM" not in command["command"])
    return {Path(command["file"]).resolve(): command for command in commands}


def check(database: str, source: Path) -> bool:
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", database, *sys.argv[2:], source], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    commands = choose_commands(Path(sys.argv[1]))
    sources = [source for folder in FOLDERS for source in (ROOT / folder).rglob("*.c")]
    sources.sort(key=lambda source: source.stat().st_size, reverse=True)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        failures = list(pool.map(lambda source: check(database, source), sources)).count(False)
    print(f"clang-tidy: {failures} of {len(sources)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

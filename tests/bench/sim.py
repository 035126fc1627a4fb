#!/usr/bin/env python3
"""Measures the simulator on one core, over the ordinary mix of seeds with every checker on."""

import json
import subprocess

from harness import ROOT

SEEDS = 1000


def main() -> None:
    command = [str(ROOT / "build/bin/nacre-sim"), "run", "--seeds", f"1..{SEEDS}", "--json"]
    summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    for figure in ("seeds", "simulated_seconds", "events", "operations"):
        rate = summary[figure] / summary["wall_seconds"]
        print(f"{figure.replace('_', ' ')}: {rate:,.0f} each second ({summary[figure]:,.0f} in all)")


if __name__ == "__main__":
    main()

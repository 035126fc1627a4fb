#!/usr/bin/env python3
"""Compares Nacre with whichever of `rnacos` and `etcd` are on the PATH, and draws build/performance.svg."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from harness import ROOT, reserve_port
from harness.load import BINARY, CPU, ROUNDS, Failures, Figures, median_of, number, print_table, run_load

PEER_NAMES = {"rnacos": "r-nacos", "etcd": "etcd"}


@dataclass(frozen=True)
class Goal:
    workload: str
    what: str
    figure: str
    unit: str
    peer: str
    ratio_max: float
    nodes: int = 1
    floor: str = ""


GOALS = [
    Goal("config-get", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo"),
    Goal("config-get-http", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo-http"),
    Goal("query", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo"),
    Goal("query-http", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo-http"),
    Goal("register", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo"),
    Goal("beat", "CPU", CPU, "µs", "rnacos", 0.25, floor="echo-http"),
    Goal("config-publish", "CPU, one member", CPU, "µs", "etcd", 0.33, floor="echo"),
    Goal("config-publish", "CPU, three members", CPU, "µs", "etcd", 0.33, nodes=3),
    Goal("config-publish", "median, three members", "p50_ms", "ms", "etcd", 0.33, nodes=3),
    Goal("config-push", "last of 1,000", "last_ms", "ms", "rnacos", 0.5),
    Goal("naming-push", "last of 1,000", "last_ms", "ms", "rnacos", 0.05),
    Goal("connections", "memory for each", "rss_bytes_per_connection", "B", "rnacos", 0.45),
    Goal("instances", "memory for each", "rss_bytes_per_instance", "B", "rnacos", 0.4),
]

# By the number of members, the workload and the target.
Results = dict[tuple[int, str, str], Figures]


def compare(nodes: int, failures: Failures) -> Results:
    """Leaves out a target's figures for a workload in which it had errors. build/compare-NODES.json has them all."""
    goals = [goal for goal in GOALS if goal.nodes == nodes]
    peers = [peer for peer in dict.fromkeys(goal.peer for goal in goals) if shutil.which(peer)]
    targets = [f"--target=nacre={BINARY}", *(f"--target={peer}={peer}" for peer in peers)]
    report = run_load("compare", "--nodes", nodes, "--dir", ROOT / "build", *targets, *{g.workload for g in goals})
    (ROOT / f"build/compare-{nodes}.json").write_text(json.dumps(report))
    results: Results = {}
    for workload, section in report["workloads"].items():
        for target, column in section["targets"].items():
            if column["ok"]:
                results[nodes, workload, target] = column["median"]
                continue
            print(f"{target}, {workload}:", *column["problems"], sep="\n  ", file=sys.stderr)
            if target == "nacre":
                failures.append(f"{workload} on {nodes}")
    return results


def measure_floors() -> dict[str, float]:
    with reserve_port() as port, subprocess.Popen([ROOT / "build/tests/bench_floor", str(port)]) as floor:
        try:
            call = ["measure", "--server", f"127.0.0.1:{port}", "--pid", floor.pid, "echo", "echo-http"]
            reports = [run_load(*call) for _ in range(ROUNDS)]
        finally:
            floor.terminate()
    assert all(report["ok"] for report in reports), reports
    rounds = [report["workloads"] for report in reports]
    return {name: median_of([each[name]["targets"]["server"]["median"] for each in rounds]) for name in rounds[0]}


def pair(results: Results, goal: Goal) -> list[float | None]:
    return [results.get((goal.nodes, goal.workload, target), {}).get(goal.figure) for target in ("nacre", goal.peer)]


def shown(figure: float | None, unit: str) -> str:
    return "not measured" if figure is None else f"{number(figure)} {unit}"


def row(results: Results, floors: dict[str, float], goal: Goal) -> list[str]:
    ours, theirs = pair(results, goal)
    ratio = ours / theirs if ours and theirs else None
    return [
        f"`{goal.workload}`: {goal.what}",
        shown(ours, goal.unit),
        f"{PEER_NAMES[goal.peer]} {shown(theirs, goal.unit)}",
        "" if ratio is None else f"{ratio:.3g}" + (", missed" if ratio > goal.ratio_max else ""),
        str(goal.ratio_max),
        f"{ours / floors[goal.floor]:.1f}" if ours and goal.floor in floors else "",
    ]


def publish_rows(results: Results) -> Iterator[list[str]]:
    """Figures that have no target."""
    figures = [("Writes", "ops_per_s", "a second"), ("99th percentile", "p99_ms", "ms"), ("Memory", "rss_mb", "MB")]
    for what, figure, unit in figures:
        for nodes, where in ((1, "one member"), (3, "three members")):
            goal = Goal("config-publish", what, figure, unit, "etcd", 0, nodes)
            yield [f"{what}, {where}", *(shown(each, unit) for each in pair(results, goal))]


def draw(results: Results) -> str:
    """A bar for each goal: the peer's figure is its whole width."""
    left, width, pitch, top = 270, 400, 26, 52
    pairs = [(goal, ours, theirs) for goal in GOALS for ours, theirs in [pair(results, goal)] if ours and theirs]
    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="22" font-size="15" font-weight="600">Nacre as a share of its peer</text>',
        '<text x="12" y="39" fill="#555">Shorter is better. The tick marks the target.</text>',
    ]
    for place, (goal, ours, theirs) in enumerate(pairs):
        y, end, tick = top + place * pitch, min(ours / theirs, 1) * width, left + goal.ratio_max * width
        label = f"{number(ours)} against {number(theirs)} {goal.unit} of {PEER_NAMES[goal.peer]}"
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(f"{goal.workload}: {goal.what}")}</text>',
            f'<rect x="{left}" y="{y}" width="{width}" height="18" fill="#e3e6ea"/>',
            f'<rect x="{left}" y="{y}" width="{end:.1f}" height="18" fill="#1f6f8b"/>',
            f'<path d="M{tick:.1f} {y - 2}v22" stroke="#b4451f" stroke-width="2"/>',
            f'<text x="{left + width + 8}" y="{y + 13}">{escape(label)}</text>',
        ]
    size = f'viewBox="0 0 {left + width + 240} {top + len(pairs) * pitch + 4}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"]
    )


def main() -> None:
    failures = Failures()
    results: Results = {}
    floors: dict[str, float] = {}
    for nodes in (1, 3):
        with failures.noted(f"the comparison on {nodes}"):
            results |= compare(nodes, failures)
    with failures.noted("the floor"):
        floors = measure_floors()
    head = ["Workload", "Nacre", "Peer", "Ratio", "Target", "Times the floor"]
    print_table(head, [row(results, floors, goal) for goal in GOALS])
    print(f"\nThe floor: {shown(floors.get('echo-http'), 'µs')} for HTTP, {shown(floors.get('echo'), 'µs')} for gRPC")
    if crowded := results.get((1, "connections", "nacre")):
        print(f"Idle with 10,000 connections: {crowded['idle_cpu_pct']:.2f}% of a core")
    print_table(["`config-publish`", "Nacre", "etcd"], publish_rows(results))
    (ROOT / "build/performance.svg").write_text(draw(results))
    failures.exit()


if __name__ == "__main__":
    main()

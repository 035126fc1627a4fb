#!/usr/bin/env python3
"""CPU and memory at a usual size and at ten times that, and a restart with 100,000 configs.

Arguments name the workloads to run; all by default."""

import sys
import time
from collections.abc import Iterator, Sequence

from harness import Server
from harness.load import CPU, ROUNDS, Failures, Figures, measure, median_of, new_cluster, number, print_table

# A workload, what it then holds, and its --scale for that.
CASES = [
    ("config-get", "100,000 configs of 5 KB", 500),
    ("config-publish", "100,000 configs of 1 KB", 100),
    ("register", "1,000,000 instances", 100),
    ("query", "1,000,000 instances", 500),
    ("instances", "1,000,000 instances", 10),
    ("large-service", "10,000 instances in one service", 1),
    ("large-service-query", "10,000 instances in the reply", 1),
    ("large-listener", "10,000 listens on one connection", 1),
]
RESTARTS = "{restart_s:.2f} s, then {cached_restart_s:.2f} s, with {disk_gb:.1f} GB on disk"
FLAGS = {
    # A service's first query encodes its list, and the tool decodes that reply whole. The warm-up gets past them all.
    "query": ["--warmup", "14"],
    # A reply has 3 MB. Sixty-four at once would measure the growth of buffers.
    "large-service-query": ["--connections", "2"],
}


def time_start(server: Server) -> float:
    began = time.perf_counter()
    server.start()
    return time.perf_counter() - began


def run(workload: str, scale: float) -> Figures:
    flags = ["--scale", scale, "--seconds", 3, "--warmup", 1, *FLAGS.get(workload, [])]
    with new_cluster() as cluster:
        figures = measure(cluster.start(), workload, *flags)
        if workload.startswith("config-"):
            cluster[0].stop()
            figures["restart_s"] = time_start(cluster[0])
            cluster[0].stop()
            figures["cached_restart_s"] = time_start(cluster[0])
            figures["disk_gb"] = sum(file.stat().st_blocks * 512 for file in cluster[0].data_dir.iterdir()) / 1e9
        cluster[0].kill()
    return figures


def medians(rounds: Sequence[Figures]) -> Figures:
    return {figure: median_of(rounds, figure) for figure in rounds[0]}


def rows(failures: Failures) -> Iterator[list[str]]:
    for workload, holding, scale in CASES:
        if sys.argv[1:] and workload not in sys.argv[1:]:
            continue
        with failures.noted(workload):
            pairs = [(run(workload, scale / 10), run(workload, scale)) for _ in range(ROUNDS)]
            usual, large = map(medians, zip(*pairs, strict=True))
            yield [
                f"`{workload}`: {holding}",
                f"{number(usual[CPU])} µs, {number(usual['rss_mb'])} MB",
                f"{number(large[CPU])} µs, {number(large['rss_mb'])} MB",
                f"{large[CPU] / usual[CPU]:.2f}",
                f"{large['rss_mb'] / usual['rss_mb']:.1f}",
                RESTARTS.format_map(large) if "restart_s" in large else "",
            ]


def main() -> None:
    failures = Failures()
    head = ["Workload and size", "At a tenth", "At that size", "CPU ratio", "Memory ratio", "Ready after a restart"]
    print_table(head, rows(failures))
    failures.exit()


if __name__ == "__main__":
    main()

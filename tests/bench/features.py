#!/usr/bin/env python3
"""What authentication, a follower and TLS add to a read, the rates of one core, and what idle SDKs cost."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Server
from harness.certificates import new_authority
from harness.load import CPU, ROUNDS, Failures, measure, median_of, new_cluster, number, print_table

BRIEF = ("--seconds", 3, "--warmup", 1)
TLS_REQUESTS = 100_000
# Nacos 2.0's published headline, on three members with eight cores each.
NACOS_RATES = {"register": 26_785, "query": 30_680}


def compared(name: str, rounds: list[tuple[dict[str, float], dict[str, float]]]) -> list[str]:
    """The two take turns, so that a machine's drift reaches both."""
    plain, other = (median_of(side) for side in zip(*rounds, strict=True))
    return [name, f"{number(plain)} µs", f"{number(other)} µs", f"{other / plain:.2f}"]


def act_as_ordinary_user(server: Server) -> None:
    """An administrator's requests pass without a look at any grant."""
    account = {"username": "bench", "password": "Benchmark-User-1"}
    for path, data in (
        ("users", account),
        ("roles", {"username": "bench", "role": "bench"}),
        ("permissions", {"role": "bench", "resource": "public:*:*", "action": "rw"}),
    ):
        server.post(f"/v1/auth/{path}", data=data).raise_for_status()
    server.token = server.post("/v1/auth/login", data=account).json()["accessToken"]


def guarded_read(name: str) -> list[str]:
    with new_cluster() as plain, new_cluster() as guarded:
        plain.start()
        act_as_ordinary_user(guarded.start_guarded("Benchmark-Admin-1")[0])
        rounds = [(measure(plain, name, *BRIEF), measure(guarded, name, *BRIEF)) for _ in range(ROUNDS)]
    return compared(f"`{name}` with `--auth`", rounds)


def follower_read() -> list[str]:
    with new_cluster() as alone, new_cluster(3) as three:
        alone.start()
        via = three.start().followers()[:1]
        rounds = [
            (measure(alone, "config-get", *BRIEF), measure(three, "config-get", *BRIEF, via=via)) for _ in range(ROUNDS)
        ]
    return compared("`config-get` through a follower", rounds)


def h2load(server: Server) -> dict[str, float]:
    """The load tool speaks no TLS."""
    url = f"{'https' if server.ca else 'http'}://{server.address}/nacos/v1/cs/configs?dataId=a&group=DEFAULT_GROUP"
    before_ms = server.cpu_ms()
    report = subprocess.check_output(["h2load", "--h1", "-c64", f"-n{TLS_REQUESTS}", url], text=True)
    assert re.search(rf"status codes: {TLS_REQUESTS} 2xx", report), report
    return {CPU: (server.cpu_ms() - before_ms) * 1000 / TLS_REQUESTS}


def secured_read() -> list[str]:
    with new_cluster() as plain, new_cluster() as secured:
        authority = new_authority(Path(secured[0].home))
        secured[0].flags, secured[0].ca = list(authority.issue("member").flags), authority.cert
        for cluster in (plain, secured):
            cluster.start()[0].publish("a", "x" * 5120)
        return compared("5 KB over HTTP with TLS", [(h2load(plain[0]), h2load(secured[0])) for _ in range(ROUNDS)])


def one_core(name: str, depth: int) -> list[str]:
    with new_cluster() as cluster:
        cluster[0].prefix = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
        cluster.start()
        rounds = [measure(cluster, name, *BRIEF, "--in-flight", depth) for _ in range(ROUNDS)]
    return [f"`{name}`", str(depth), number(median_of(rounds, "ops_per_s")), number(NACOS_RATES[name])]


def idle_sdks() -> str:
    with new_cluster() as cluster:
        cluster.start()
        rounds = [measure(cluster, "health-checks", "--seconds", 10) for _ in range(ROUNDS)]
    share = median_of(rounds, "server_cpu_pct")
    return f"10,000 idle SDKs: {number(median_of(rounds))} µs for each health check, {share:.1f}% of a core"


def reads(failures: Failures) -> Iterator[list[str]]:
    for name in ("config-get", "config-get-http", "query", "query-http"):
        with failures.noted(f"{name} with --auth"):
            yield guarded_read(name)
    with failures.noted("the follower"):
        yield follower_read()
    with failures.noted("TLS"):
        yield secured_read()


def rates(failures: Failures) -> Iterator[list[str]]:
    for name in NACOS_RATES:
        for depth in (1, 8):
            with failures.noted(f"{name} with {depth} in flight"):
                yield one_core(name, depth)


def main() -> None:
    failures = Failures()
    print_table(["Read", "Without", "With", "Ratio"], reads(failures))
    print_table(["On one core", "In flight on each connection", "Each second", "Nacos on 24 cores"], rates(failures))
    with failures.noted("idle SDKs"):
        print(f"\n{idle_sdks()}")
    failures.exit()


if __name__ == "__main__":
    main()

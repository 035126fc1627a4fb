#!/usr/bin/env python3
"""Measures an import, searches and an export of 100,000 configs, and how long each holds up another client's beats."""

import io
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, Server, reserve_port

COUNT = 100_000
CONFIGS = "/v1/cs/configs"


def make_archive() -> bytes:
    buffer = io.BytesIO()
    settings = "".join(f"setting.{number}=some value\n" for number in range(40))
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(COUNT):
            archive.writestr(f"G{number % 100}/app{number}", f"{settings}id={number}\n")
    return buffer.getvalue()


def report(server: Server, name: str, work: Callable[[], None]) -> None:
    began = time.perf_counter()
    longest_s = 0.0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(work)
        while not running.done():
            sent = time.perf_counter()
            beat = server.put("/v1/ns/instance/beat", params={"serviceName": "web", "ip": "127.0.0.1", "port": 1})
            assert beat.ok, beat.text
            longest_s = max(longest_s, time.perf_counter() - sent)
        running.result()
    print(f"{name}: {(time.perf_counter() - began) * 1000:.0f} ms; the slowest beat took {longest_s * 1000:.0f} ms")


def measure(server: Server) -> None:
    archive = make_archive()

    def upload() -> None:
        reply = server.post(CONFIGS + "?import=true", files={"file": archive}, timeout=300)
        assert reply.json()["data"] == {"succCount": COUNT, "skipCount": 0}, reply.text

    def search(expected: int, **parameters: str) -> None:
        assert server.get("/v3/admin/cs/config/list", params=parameters).json()["data"]["totalCount"] == expected

    def export() -> None:
        assert server.get(CONFIGS + "?exportV2=true", timeout=300).content.startswith(b"PK")

    server.register("web", 1)
    report(server, "import", upload)
    report(server, "search by data id", lambda: search(COUNT // 10, dataId="app*7"))
    report(server, "search by content", lambda: search(1, configDetail="*id=99999*"))
    report(server, "export", export)


def main() -> None:
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home, reserve_port() as port:
        server = Server(ROOT / "build/bin/nacre", Path(home), "127.0.0.1", port, ["--max-body-size", "64MiB"])
        try:
            measure(server.start())
        finally:
            server.close()


if __name__ == "__main__":
    main()

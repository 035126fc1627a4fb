"""Main ports for servers under test, shared safely between test runs on one machine."""

import contextlib
import socket
import time
from collections.abc import Iterator

# Below the ephemeral range. Even numbers, because a server also takes N+1000 and N+1001.
MAIN_PORTS = range(25000, 25100, 2)
OFFSETS = (0, 1000, 1001)


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("", port))
        except OSError:
            return False
        return True


def _claim(lock: socket.socket, port: int) -> bool:
    """An abstract socket name is a lock that the kernel releases however its holder ends."""
    try:
        lock.bind(f"\0nacre-test-port-{port}")
    except OSError:
        return False
    return all(_is_free(port + offset) for offset in OFFSETS)


@contextlib.contextmanager
def reserve_port() -> Iterator[int]:
    """A main port that is free on every address, and stays reserved while its server restarts."""
    for _ in range(60):
        for port in MAIN_PORTS:
            with socket.socket(socket.AF_UNIX) as lock:
                if _claim(lock, port):
                    yield port
                    return
        time.sleep(1)
    raise TimeoutError(f"no port from {MAIN_PORTS[0]} to {MAIN_PORTS[-1]} is free")

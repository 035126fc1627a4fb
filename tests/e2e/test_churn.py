"""Clients come and go, and some never read: the server lets go of each, and its memory stays flat."""

import errno
import socket

import pytest

from nacos_grpc import Client, eventually, instance
from support import GROUP, open_sockets

GET_LARGE = f"GET /nacos/v1/cs/configs?dataId=large&group={GROUP} HTTP/1.1\r\nHost: x\r\n\r\n".encode()


def never_read(server):
    """Asks for 500 MB."""
    connection = socket.create_connection((server.host, server.port), timeout=20)
    connection.sendall(GET_LARGE * 500)
    return connection


def test_a_client_that_never_reads_is_dropped_and_delays_nobody(new_server):
    server = new_server("--stall-timeout", "1s").start()
    server.publish("large", "x" * 1_000_000)
    with never_read(server) as connection:
        assert len(server.read("large")) == 1_000_000
        eventually(lambda: connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNRESET)


def test_silent_and_unfinished_connections_are_closed(new_server):
    server = new_server("--stall-timeout", "500ms", "--idle-timeout", "500ms").start()
    for data in (b"", b"GET /nacos/", b"POST /nacos/v1/cs/configs HTTP/1.1\r\nContent-Length: 9\r\n\r\nab"):
        with socket.create_connection((server.host, server.port), timeout=20) as connection:
            connection.sendall(data)
            assert connection.makefile("rb").read()[:12] in (b"", b"HTTP/1.1 408")


@pytest.mark.soak
def test_large_configs_leave_no_memory_behind_though_their_history_stays(server):
    idle_kib = server.memory_kib("RssAnon")
    for letter in "abcde":
        eventually(lambda letter=letter: server.try_publish("large", letter * 10_000_000).status_code == 200)
    assert server.delete("/v1/cs/configs", params={"dataId": "large", "group": GROUP}).text == "true"
    eventually(lambda: server.memory_kib("RssAnon"), lambda kib: kib < idle_kib + 8192)
    assert (
        server.get("/v1/cs/history?search=accurate", params={"dataId": "large", "group": GROUP}).json()["totalCount"]
        > 5
    )


def churn(server, first, count):
    for n in range(first, first + count):
        with Client(server, "naming") as naming, Client(server) as config, never_read(server):
            assert naming.register(f"service{n}", instance(1 + n % 60000)).ok
            assert naming.subscribe(f"service{n}").ok
            assert config.listen(f"key{n}").ok


@pytest.mark.soak
def test_memory_is_flat_under_churn(new_server):
    server = new_server("--empty-service-timeout", "1s").start()
    server.publish("large", "x" * 1_000_000)
    idle = open_sockets(server)
    churn(server, 0, 2000)
    warm_kib = server.memory_kib("RssAnon")
    churn(server, 2000, 10_000)
    eventually(lambda: open_sockets(server) <= idle)
    print(f"anonymous memory: {warm_kib} KiB warm, {server.memory_kib('RssAnon')} KiB after 30,000 more connections")
    assert server.memory_kib("RssAnon") < warm_kib + 4096

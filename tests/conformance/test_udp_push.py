"""Pushes to 1.x clients over UDP (http.md 4.2). Every datagram goes to a socket of the case itself."""

import gzip
import json
import socket
import time

import pytest

from nacos_grpc import GROUP, PATIENCE, assert_types, ports, timers

pytestmark = [pytest.mark.core, pytest.mark.v2only]
JAVA_1X = {"User-Agent": "Nacos-Java-Client:v1.4.6"}
LASTING = timers(unhealthy=600000)


class Subscriber:
    def __init__(self, http, sock):
        self.http, self.socket = http, sock

    def subscribe(self, service, **fields):
        return self.http.list(
            service, headers=JAVA_1X, clientIP="127.0.0.1", udpPort=self.socket.getsockname()[1], **fields
        )

    def receive(self, expected_ports, ack=True, timeout=PATIENCE):
        """The next datagram that lists these ports, as (bytes, envelope, ServiceInfo); None if none comes."""
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            self.socket.settimeout(left)
            try:
                raw, sender = self.socket.recvfrom(65536)
            except TimeoutError:
                break
            envelope = json.loads(gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw)
            info = json.loads(envelope["data"])
            wanted = ports(info) == expected_ports
            if ack or not wanted:
                answer = {"type": "push-ack", "lastRefTime": str(envelope["lastRefTime"]), "data": ""}
                self.socket.sendto(json.dumps(answer).encode(), sender)
            if wanted:
                return raw, envelope, info
        return None


@pytest.fixture
def subscriber(http):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.bind(("127.0.0.1", 0))
        yield Subscriber(http, sock)


def test_change_is_pushed_in_the_1x_format(http, subscriber, name):
    before = subscriber.subscribe(name)
    http.add(name, 8001, metadata={"zone": "a"})
    _, envelope, info = subscriber.receive([8001])
    assert_types(envelope, type=str, data=str, lastRefTime=int)
    assert envelope["type"] == "dom"
    assert_types(info, cacheMillis=int, lastRefTime=int)
    assert (info["name"], info["clusters"]) == (f"{GROUP}@@{name}", "")
    assert info["lastRefTime"] > before["lastRefTime"]
    assert [info["hosts"][0][key] for key in ("ip", "healthy", "enabled", "metadata")] == [
        http.ip,
        True,
        True,
        {"zone": "a"},
    ]


def test_push_is_filtered_by_cluster_and_follows_removals(http, subscriber, name):
    subscriber.subscribe(name, clusters="a")
    for port, cluster in ((8001, "b"), (8002, "a"), (8003, "a")):
        http.add(name, port, clusterName=cluster, metadata=LASTING)
    assert subscriber.receive([8002, 8003])[2]["clusters"] == "a"
    http.deregister(name, 8003, clusterName="a")
    http.add(name, 8004, clusterName="a", metadata=LASTING)
    assert subscriber.receive([8002, 8004])


def test_large_push_is_gzipped(http, subscriber, name):
    subscriber.subscribe(name)
    for port in range(8001, 8021):
        http.add(name, port, metadata=LASTING)
    raw, _, _ = subscriber.receive(list(range(8001, 8021)))
    assert raw[:2] == b"\x1f\x8b"


@pytest.mark.slow
@pytest.mark.parametrize("ack", [True, False], ids=["acknowledged", "unacknowledged"])
def test_push_is_repeated_only_without_an_ack(http, subscriber, name, ack):
    subscriber.subscribe(name)
    subscriber.receive([8001], timeout=2)  # acknowledges whatever the subscription itself caused
    http.add(name, 8001, metadata=LASTING)
    assert subscriber.receive([8001], ack=ack)
    assert (subscriber.receive([8001], timeout=15) is None) == ack

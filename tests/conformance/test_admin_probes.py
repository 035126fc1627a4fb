"""Health probes of persistent instances, against ports that the cases open (semantics.md 6)."""

import pytest

from admin_support import PROBE_PATIENCE, bare, has, res, text
from nacos_grpc import eventually, throughout

pytestmark = [pytest.mark.admin, pytest.mark.v2only]


def becomes(service, port, healthy):
    """Reads the instance itself: in a list, the protect threshold would hide that the only host is down."""
    eventually(
        lambda: service.call("GET", "/v1/ns/instance", ip=service.ip, port=port),
        lambda reply: reply.ok and reply.json()["healthy"] is healthy,
        PROBE_PATIENCE,
    )


@pytest.mark.slow
def test_tcp_probe_is_the_default(service, target):
    service.register(target.port, ephemeral="false")
    becomes(service, target.port, False)
    target.start()
    becomes(service, target.port, True)
    target.stop()
    becomes(service, target.port, False)


@pytest.mark.slow
def test_http_probe(service, target):
    target.start()
    service.create()
    service.check_with({"type": "HTTP", "path": "/status/up", "headers": "X-Probe:yes|X-Zone:east"})
    service.register(target.port, ephemeral="false", healthy="false")
    becomes(service, target.port, True)
    path, headers = target.seen[0]
    assert (path, headers["X-Probe"], headers["X-Zone"]) == ("/status/up", "yes", "east")
    target.status = 500
    becomes(service, target.port, False)


@pytest.mark.slow
def test_checker_none_probes_nothing(service, target):
    service.create()
    service.check_with({"type": "NONE"})
    service.register(target.port, ephemeral="false")
    becomes(service, target.port, True)
    ask = lambda: bare(service.call("GET", "/v1/ns/instance", ip=service.ip, port=target.port))
    throughout(ask, lambda host: host["healthy"], seconds=12)


def test_manual_health_is_refused_while_a_checker_runs(service, target):
    service.register(target.port, ephemeral="false")
    service.lists(target.port)
    for version in ("v1", "v2"):
        reply = service.call("PUT", f"/{version}/ns/health/instance", ip=service.ip, port=target.port, healthy="true")
        assert reply.status_code == 400


def test_checker_types(server):
    checkers = bare(server.get("/v1/ns/health/checkers"))
    assert {"TCP", "HTTP", "NONE"} <= set(checkers)
    has(checkers["HTTP"], path="", headers="", expectedResponseCode=200)


@pytest.mark.beyond
def test_manual_health(service, target):
    service.create()
    service.check_with({"type": "NONE"})
    service.register(target.port, ephemeral="false")
    becomes(service, target.port, True)
    at = {"ip": service.ip, "port": target.port, "clusterName": "DEFAULT"}
    text(service.call("PUT", "/v1/ns/health/instance", **at, healthy="false"), "ok")
    becomes(service, target.port, False)
    assert res(service.call("PUT", "/v2/ns/health/instance", **at, healthy="true")) == "ok"
    becomes(service, target.port, True)

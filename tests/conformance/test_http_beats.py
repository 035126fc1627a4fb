"""Heartbeats and expiry of HTTP instances (http.md 4.1; semantics.md 3)."""

import json
import time

import pytest

from nacos_grpc import GROUP, assert_types, eventually, throughout, timers

pytestmark = pytest.mark.core
slow, v2only = pytest.mark.slow, pytest.mark.v2only


def full_beat(http, service, port, **fields):
    return {
        "serviceName": f"{GROUP}@@{service}",
        "ip": http.ip,
        "port": port,
        "cluster": "DEFAULT",
        "weight": 1.0,
        "metadata": {},
        "scheduled": False,
        "period": 5000,
        "stopped": False,
        **fields,
    }


def health(http, service):
    return [host["healthy"] for host in http.list(service)["hosts"]]


def test_light_beat_for_a_known_instance(http, name):
    http.add(name, 8001)
    reply = http.beat(name, 8001)
    assert_types(reply, code=int, clientBeatInterval=int, lightBeatEnabled=bool)
    assert (reply["code"], reply["clientBeatInterval"], reply["lightBeatEnabled"]) == (10200, 5000, True)


def test_light_beat_for_an_unknown_instance_is_20404(http, name):
    reply = http.beat(name, 8001)
    assert reply["code"] == 20404
    assert_types(reply, clientBeatInterval=int)
    http.add(name, 8002)
    http.hosts(name, [8002])


def test_full_beat_registers_an_unknown_instance(server, http, name):
    """The beat goes in the body of the PUT, and its address is nowhere else."""
    beat = full_beat(http, name, 8001, cluster="east", weight=2.0, metadata={"zone": "a"})
    response = server.put(
        "/v1/ns/instance/beat", params={"serviceName": f"{GROUP}@@{name}"}, data={"beat": json.dumps(beat)}
    )
    assert response.json()["code"] == 10200
    (host,) = http.hosts(name, [8001])["hosts"]
    assert [host[key] for key in ("ip", "clusterName", "weight", "metadata", "healthy")] == [
        http.ip,
        "east",
        2,
        {"zone": "a"},
        True,
    ]


def test_beat_reply_tells_the_instances_own_interval(http, name):
    http.add(name, 8001, metadata=timers(interval=2000, unhealthy=60000))
    assert http.beat(name, 8001)["clientBeatInterval"] == 2000


def test_timeout_below_the_interval_is_400(http, name):
    assert http.register(name, 8001, metadata=timers(interval=5000, unhealthy=1000)).status_code == 400


def test_silent_instance_turns_unhealthy_and_a_beat_revives_it(http, name):
    http.add(name, 8001, metadata=timers(unhealthy=2000))
    eventually(lambda: health(http, name), lambda seen: seen == [False], timeout=13)
    assert http.list(name, healthyOnly="true")["hosts"] == []
    eventually(lambda: (http.beat(name, 8001)["code"], health(http, name)), lambda seen: seen == (10200, [True]))


def test_silent_instance_is_removed_and_its_next_light_beat_is_20404(http, name):
    http.add(name, 8001, metadata=timers(unhealthy=2000, removed=4000))
    http.hosts(name, [8001])
    http.hosts(name, [])
    assert http.beat(name, 8001)["code"] == 20404


@slow
def test_beats_keep_an_instance_past_its_timeouts(http, name):
    http.add(name, 8001, metadata=timers(unhealthy=4000, removed=5000))
    http.hosts(name, [8001])
    throughout(
        lambda: (http.beat(name, 8001)["code"], health(http, name)), lambda seen: seen == (10200, [True]), seconds=13
    )


@v2only
def test_v2_beat(server, http, name):
    http.add(name, 8001)
    key = {"serviceName": f"{GROUP}@@{name}", "ip": http.ip}
    assert server.put("/v2/ns/instance/beat", params={**key, "port": 8001}).json()["code"] == 10200
    assert server.put("/v2/ns/instance/beat", params={**key, "port": 8002}).json()["code"] == 20404


@slow
def test_default_timers_are_15_and_30_seconds(http, name):
    started = time.monotonic()
    http.add(name, 8001)
    eventually(lambda: health(http, name), lambda seen: seen == [True])
    eventually(lambda: health(http, name), lambda seen: seen == [False], timeout=30)
    assert 14.5 < time.monotonic() - started < 25
    eventually(lambda: health(http, name), lambda seen: seen == [], timeout=30)
    assert 29.5 < time.monotonic() - started < 40

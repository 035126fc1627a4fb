"""A write over one protocol is seen over the other."""

import pytest

from nacos_grpc import (
    GROUP,
    PATIENCE,
    assert_text,
    changed,
    instance,
    md5,
    ports,
    throughout,
    timers,
)

pytestmark = pytest.mark.core


def test_http_publish_and_delete_reach_a_grpc_listener(connect, http, name):
    client = connect()
    client.listen(name, tenant=name)
    assert_text(http.publish(name, "a: 1", tenant=name, type="yaml"), "true")
    assert client.push("ConfigChangeNotifyRequest")["tenant"] == name
    reply = client.read(name, "a: 1", tenant=name)
    assert (reply["contentType"], reply["md5"]) == ("yaml", md5("a: 1"))
    client.listen(name, md5("a: 1"), tenant=name)
    assert_text(http.delete(name, tenant=name), "true")
    client.push("ConfigChangeNotifyRequest")
    client.read(name, None, tenant=name)


def test_grpc_publish_releases_a_long_poll(connect, http, name):
    poll = http.hold((name, GROUP, ""))
    connect().publish(name, "a=1", additionMap={"type": "properties"}).expect("ConfigPublishResponse")
    assert changed(poll.result(PATIENCE)) == [(name, GROUP)]
    assert http.read(name, "a=1").headers["Config-Type"] == "properties"


def test_instances_of_both_protocols_share_one_list(connect, http, name):
    client = connect("naming")
    client.register(name, instance(8001, weight=2.0, metadata={"via": "grpc"}))
    http.add(name, 8002, weight=3, metadata={"via": "http"})
    for info in (client.hosts(name, [8001, 8002]), http.hosts(name, [8001, 8002])):
        seen = {host["port"]: (host["weight"], host["metadata"], host["serviceName"]) for host in info["hosts"]}
        assert seen == {8001: (2, {"via": "grpc"}, f"{GROUP}@@{name}"), 8002: (3, {"via": "http"}, f"{GROUP}@@{name}")}


def test_missed_beats_are_pushed_to_a_grpc_subscriber(connect, http, name):
    client = connect("naming")
    client.subscribe(name)
    http.add(name, 8001, metadata=timers(unhealthy=2000))
    client.push("NotifySubscriberRequest", lambda push: [h["healthy"] for h in push["serviceInfo"]["hosts"]] == [False])
    assert_text(http.deregister(name, 8001), "ok")
    client.pushed(name, [])


def test_http_deregister_does_not_remove_a_grpc_instance(connect, http, name):
    connect("naming").register(name, instance(8001, ip=http.ip))
    http.hosts(name, [8001])
    assert_text(http.deregister(name, 8001), "ok")
    throughout(lambda: ports(http.list(name)), lambda listed: listed == [8001])


def test_persistent_instance_registered_over_grpc_is_removed_over_http(connect, http, name, open_port):
    client, port = connect("naming"), open_port()
    client.register(name, instance(port, ephemeral=False), "PersistentInstanceRequest").expect("InstanceResponse")
    http.hosts(name, [port])
    assert_text(http.deregister(name, port, ip="127.0.0.1", ephemeral="false"), "ok")
    client.hosts(name, [])

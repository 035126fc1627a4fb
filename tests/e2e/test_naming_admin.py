"""What operators do to the registry: overrides, selectors, switches, and questions across members."""

import contextlib
import json
import socket

import pytest

from nacos_grpc import GROUP, Client, eventually, instance, ports

AT = {"serviceName": "orders", "ip": "127.0.0.1", "port": 81}
SAME_ZONE = json.dumps({"type": "label", "expression": "CONSUMER.label.zone = PROVIDER.label.zone"})
BATCH = "/v1/ns/instance/metadata/batch"


@pytest.fixture
def connect(cleanup):
    return lambda member, **options: cleanup.enter_context(Client(member, "naming", **options))


def ok(reply):
    assert reply.status_code == 200, reply.text
    return reply


def data(server, route, **params):
    return ok(server.get(route, params=params)).json()["data"]


def overrides(server):
    return data(server, "/nacre/overrides", serviceName="orders")


def switch(server, entry, value, **more):
    return server.put("/v1/ns/operator/switches", data={"entry": entry, "value": value, **more})


def test_a_new_pod_at_an_old_address_inherits_an_override_that_can_be_seen_and_cleared(server, connect):
    old = connect(server)
    assert old.register("orders", instance(81)).ok
    ok(server.put("/v1/ns/instance", data={**AT, "weight": 0, "metadata": "drained=yes"}))
    assert old.deregister("orders", instance(81)).ok
    assert overrides(server)[0]["registered"] is None

    assert connect(server).register("orders", instance(81, weight=5.0, metadata={"v": "2"})).ok
    assert server.instances("orders")[0]["weight"] == 0
    (shown,) = overrides(server)
    assert shown["override"] == {"weight": 0, "enabled": True, "metadata": {"drained": "yes"}}
    assert shown["registered"] == {"weight": 5, "enabled": True, "metadata": {"v": "2"}}

    ok(server.delete("/nacre/overrides", params={**AT, "fields": "metadata.drained,enabled"}))
    assert overrides(server)[0]["override"] == {"weight": 0}
    ok(server.delete("/nacre/overrides", params=AT))
    (host,) = server.instances("orders")
    assert (host["weight"], host["metadata"], overrides(server)) == (5, {"v": "2"}, [])


@pytest.mark.parametrize(
    ("method", "route", "echoed"),
    [
        ("PATCH", "/v1/ns/instance", {}),
        ("PUT", "/v3/admin/ns/instance/partial", {}),
        ("PUT", "/v1/ns/instance", {"weight": 1, "metadata": '{"v":"1"}'}),
        ("PUT", "/v3/console/ns/instance", {"weight": 1, "metadata": '{"v":"1"}'}),
    ],
)
def test_taking_an_instance_offline_and_online_does_not_freeze_its_metadata(server, method, route, echoed):
    server.register("orders", 81, metadata='{"v":"1"}')
    for enabled, listed in (("false", 0), ("true", 1)):
        ok(server.request(method, route, data={**AT, **echoed, "enabled": enabled}))
        assert len(server.instances("orders")) == listed
    server.register("orders", 81, metadata='{"v":"2"}')
    assert server.instances("orders")[0]["metadata"] == {"v": "2"}


@pytest.mark.parametrize(
    ("method", "route", "sent", "named"),
    [
        ("PUT", BATCH, {"metadata": "a=b", "instances": "[{"}, "instances"),
        ("PUT", BATCH, {"metadata": "a=b", "instances": '["127.0.0.1:81"]'}, "instances"),
        ("PUT", BATCH, {}, "metadata"),
        ("PUT", BATCH, {"metadata": '{"a":[1]}'}, "a value in 'metadata'"),
        ("DELETE", "/nacre/overrides", {"fields": "colour"}, "fields"),
        ("PUT", "/v3/admin/ns/service", {"selector": '{"type":"label","expression":"zone=east"}'}, "selector"),
        ("GET", "/v3/admin/ns/service/list", {"pageNo": 0}, "pageNo"),
        ("GET", "/v3/admin/ns/client", {}, "clientId"),
        ("GET", "/v1/ns/instance/statuses", {"key": "orders"}, "key"),
        ("PUT", "/v1/ns/operator/switches", {"entry": "check", "value": "maybe"}, "value"),
        ("PUT", "/v1/ns/operator/switches", {"entry": "tcpHealthParams", "value": '{"min":1}'}, "min"),
        ("PUT", "/v1/ns/operator/switches", {"entry": "mysqlHealthParams", "value": "{}"}, "MYSQL"),
        (
            "PUT",
            "/v3/admin/ns/cluster",
            {"clusterName": "a", "checkPort": 1, "useInstancePort4Check": "true", "healthChecker": '{"type":"MYSQL"}'},
            "MYSQL",
        ),
    ],
)
def test_a_wrong_parameter_is_named_and_changes_nothing(server, method, route, sent, named):
    server.register("orders", 81)
    reply = server.request(method, route, params={**AT, **sent})
    assert (reply.status_code, named in reply.text) == (400, True), reply.text
    assert overrides(server) == []


def test_a_selector_prefers_providers_with_the_consumers_labels(server, connect):
    for port, zone in ((81, "east"), (82, "west")):
        server.register("orders", port, metadata=f"zone={zone}")
    ok(server.put("/v2/ns/service", data={"serviceName": "orders", "selector": SAME_ZONE}))
    for labels, expected in (("zone=west", [82]), ("zone=north", [81, 82]), ("", [81, 82])):
        listed = server.get("/v1/ns/instance/list", params={"serviceName": "orders", "labels": labels})
        assert ports(listed.json()) == expected
    assert ports(connect(server, labels={"app_zone": "east"}).subscribe("orders")["serviceInfo"]) == [81]

    consumer = connect(server)
    assert consumer.subscribe("orders").ok
    consumer.pushed("orders", [81, 82])
    assert consumer.register("shop", instance(90, metadata={"zone": "west"})).ok
    consumer.pushed("orders", [82])


def test_any_member_knows_the_clients_of_all(cluster, connect):
    clients = [connect(member) for member in cluster]
    for port, client in enumerate(clients, 81):
        assert client.register("orders", instance(port)).ok
        assert client.subscribe("orders").ok
    cluster[0].register("stock", 90)
    with contextlib.closing(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)) as receiver:
        receiver.bind(("127.0.0.1", 0))
        poll = {"serviceName": "orders", "clientIP": "127.0.0.1", "udpPort": receiver.getsockname()[1]}
        for member in cluster:
            ok(member.get("/v1/ns/instance/list", params=poll, headers={"User-Agent": "Nacos-Java-Client:v1.4.1"}))
        connections = {client.connection_id for client in clients}
        poller = f"127.0.0.1:{poll['udpPort']}#true"

        def ids(route):
            return sorted(row["clientId"] for row in data(cluster[2], route, serviceName="orders"))

        assert ids("/v3/admin/ns/client/service/subscriber/list") == sorted({*connections, poller})
        assert ids("/v3/admin/ns/client/service/publisher/list") == sorted(connections)
        everyone = sorted({*connections, poller, "127.0.0.1:90#true"})
        eventually(lambda: sorted(data(cluster[2], "/v2/ns/client/list")), lambda listed: listed == everyone)
        (published,) = data(cluster[2], "/v3/admin/ns/client/publish/list", clientId=clients[0].connection_id)
        assert published["publisherInfo"]["port"] == 81
        here = data(cluster[2], "/v3/console/ns/service/subscribers", serviceName="orders", aggregation="false")
        assert here["totalCount"] == 2


def test_an_imposed_status_gates_v1_and_can_be_lifted(server):
    ok(switch(server, "overriddenServerStatus", "READ_ONLY"))
    server.restart()
    assert server.get("/v1/ns/operator/metrics").json() == {"status": "READ_ONLY"}
    assert (server.post("/v1/ns/instance", data=AT).status_code, server.instances("orders")) == (503, [])
    ok(switch(server, "overriddenServerStatus", "null"))
    server.register("orders", 81)


def test_switches_reach_what_clients_are_told(server):
    for entry, value in (("pushCacheMillis", 20000), ("lightBeatEnabled", "false"), ("distroThreshold", 0.5)):
        ok(switch(server, entry, value))
    ok(switch(server, "httpHealthParams", '{"min":600,"max":4000,"factor":0.57}'))
    assert data(server, "/v3/admin/ns/ops/switches")["httpHealthParams"] == {"min": 600, "max": 4000, "factor": 0.57}
    assert server.get("/v1/ns/instance/list", params=AT).json()["cacheMillis"] == 20000
    assert server.put("/v1/ns/instance/beat", data=AT).json()["lightBeatEnabled"] is False
    ok(switch(server, "defaultInstanceEphemeral", "false"))
    server.register("orders", 81)
    assert server.instances("orders")[0]["ephemeral"] is False


def test_catalogues_in_each_spelling(server):
    for port, healthy in ((83, "true"), (81, "false"), (82, "true")):
        server.register("orders", port, healthy=healthy)
    server.register("stock", 90, namespaceId="other")
    names = server.get("/v1/ns/service/names").json()
    assert names == {"count": 2, "META-INF/services": {"other": [f"{GROUP}@@stock"], "public": [f"{GROUP}@@orders"]}}
    assert server.get("/v1/ns/service/names", params={"expr": "or.*s"}).json()["count"] == 1
    (detail,) = server.get("/v1/ns/catalog/services", params={"withInstances": "true"}).json()
    assert [host["valid"] for host in detail["clusterMap"]["DEFAULT"]["hosts"]] == [False, True, True]
    page = data(server, "/v3/console/ns/instance/list", serviceName="orders", pageNo=2, pageSize=2)
    assert (page["totalCount"], [host["port"] for host in page["pageItems"]]) == (3, [83])
    sick = data(server, "/v2/ns/catalog/instances", serviceName="orders", pageNo=1, pageSize=9, healthyOnly="false")
    assert [host["port"] for host in sick["instances"]] == [81]
    assert server.get(f"/v2/ns/instance/statuses/other%23%23{GROUP}@@stock").json() == {"ips": ["127.0.0.1:90_true"]}
    responsible = data(server, "/v3/admin/ns/client/distro", ip="127.0.0.1", port=81)
    assert responsible == {"responsibleServer": server.address}


def test_prometheus_gets_only_targets_and_labels_that_it_accepts(server):
    server.register("orders", 81, ip="::1", metadata='{"a.b":"1","a-b":"2","9 lives":"3"}')
    labels = {"__meta_clusterName": "DEFAULT", "a_b": "1", "_9_lives": "3"}
    assert server.get("/prometheus").json() == [{"targets": ["[::1]:81"], "labels": labels}]


def test_prometheus_discovery_can_be_turned_off(new_server):
    reply = new_server("--prometheus-discovery=false").start().get("/prometheus")
    assert (reply.status_code, "--prometheus-discovery" in reply.text) == (404, True)

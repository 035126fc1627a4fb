"""Services, clusters, the operator overlay, the catalog and client routes (http.md 4 and 7; semantics.md 4 and 5)."""

import json

import pytest

from admin_support import bare, column, fresh_ip, has, res, res_error, text
from nacos_grpc import assert_types, eventually

pytestmark = [pytest.mark.admin, pytest.mark.v2only]
V1, V2 = "/v1/ns/service", "/v2/ns/service"
BATCH = "/v1/ns/instance/metadata/batch"


def test_v1_service_create_update_delete(service):
    service.create(protectThreshold=0.5, metadata="owner=mei,tier=1")
    shown = bare(service.call("GET", V1))
    has(shown, namespaceId=service.namespace, groupName="G", name="svc", protectThreshold=0.5, clusters=[])
    assert (shown["metadata"], shown["selector"]["type"]) == ({"owner": "mei", "tier": "1"}, "none")
    assert service.call("POST", V1).status_code == 400
    text(service.call("PUT", V1, protectThreshold=0.25, metadata='{"owner":"阿梅"}'), "ok")
    has(
        eventually(lambda: bare(service.call("GET", V1)), lambda s: s["protectThreshold"] == 0.25),
        metadata={"owner": "阿梅"},
    )
    text(service.call("DELETE", V1), "ok")
    eventually(lambda: service.call("GET", V1), lambda reply: reply.status_code == 400)


def test_v2_service_create_update_delete(service):
    assert res(service.call("POST", V2, protectThreshold=0.5, metadata='{"a":"b"}')) == "ok"
    shown = res(service.call("GET", V2))
    has(shown, namespace=service.namespace, groupName="G", serviceName="svc", protectThreshold=0.5)
    has(shown, metadata={"a": "b"}, ephemeral=False, clusterMap={})
    res_error(service.call("POST", V2), 400, 21007)
    assert res(service.call("PUT", V2, protectThreshold=0.25)) == "ok"
    eventually(lambda: res(service.call("GET", V2)), lambda s: s["protectThreshold"] == 0.25)
    assert res(service.call("DELETE", V2)) == "ok"
    res_error(eventually(lambda: service.call("GET", V2), lambda reply: not reply.ok), 400, 21008)


def test_unknown_service(service):
    for method in ("GET", "PUT", "DELETE"):
        assert service.call(method, V1, protectThreshold=0).status_code == 400
        res_error(service.call(method, V2), 400, 21008)
    assert service.call("GET", "/v1/ns/catalog/service").status_code == 404


def test_service_with_instances_cannot_be_deleted(service, connect):
    service.provide(connect("naming"), 81)
    assert service.call("DELETE", V1).status_code == 400
    res_error(service.call("DELETE", V2), 400, 21009)
    assert list(service.hosts()) == [81]


def test_v1_creates_a_persistent_service(service):
    service.create()
    assert service.call("POST", "/v1/ns/instance", ip=service.ip, port=81).status_code == 400
    service.register(81, ephemeral="false")
    service.shows(81, ephemeral=False)


def test_service_list_pages_one_group(services):
    first = services("s0")
    for one in [first, services("other", "H", first.namespace)] + [
        services(f"s{n}", "G", first.namespace) for n in (1, 2)
    ]:
        one.create()
    pages = [bare(first.call("GET", V1 + "/list", serviceName=None, pageNo=n, pageSize=2)) for n in (1, 2, 3)]
    assert [(p["count"], len(p["doms"])) for p in pages] == [(3, 2), (3, 1), (3, 0)]
    assert sorted(pages[0]["doms"] + pages[1]["doms"]) == ["s0", "s1", "s2"]
    assert res(first.call("GET", V2 + "/list", serviceName=None, groupName="H")) == {"count": 1, "services": ["other"]}


def test_protect_threshold_reports_every_host_healthy(service, connect):
    service.provide(connect("naming"), 81, (82, {"healthy": False}), (83, {"healthy": False}))
    service.shows(82, healthy=False)
    text(service.call("PUT", V1, protectThreshold=0.5), "ok")
    info = eventually(
        lambda: bare(service.call("GET", "/v1/ns/instance/list")), lambda i: i["reachProtectionThreshold"]
    )
    assert [host["healthy"] for host in info["hosts"]] == [True] * 3
    text(service.call("PUT", V1, protectThreshold=0.2), "ok")
    service.shows(82, healthy=False)


def test_cluster_update(service):
    checker = {"type": "HTTP", "path": "/up", "headers": "A:b", "expectedResponseCode": 200}
    service.create()
    service.check_with(checker, port=8081, metadata="zone=east")
    service.register(81, ephemeral="false")  # only a cluster with instances is shown
    service.lists(81)
    (cluster,) = bare(service.call("GET", V1))["clusters"]
    has(cluster, name="DEFAULT", healthChecker=checker, metadata={"zone": "east"})
    has(res(service.call("GET", V2))["clusterMap"]["DEFAULT"], clusterName="DEFAULT", healthChecker=checker)
    catalog = bare(service.call("GET", "/v1/ns/catalog/service"))
    has(catalog["service"], name="svc", groupName="G", protectThreshold=0, metadata={})
    has(catalog["clusters"][0], name="DEFAULT", healthChecker=checker, defaultCheckPort=8081, useIPPort4Check=False)


def test_put_overrides_weight_and_merges_metadata(service, connect):
    service.provide(connect("naming"), (81, {"weight": 2.0, "metadata": {"zone": "east", "v": "1"}}), 82)
    service.edit("PUT", 81, weight=7.5, metadata='{"v":"2","by":"ops"}')
    service.shows(81, weight=7.5, metadata={"zone": "east", "v": "2", "by": "ops"})
    has(service.hosts()[82], weight=1, metadata={})
    service.edit("PUT", 81)  # replaces the whole overlay, with defaults
    service.shows(81, weight=1, metadata={"zone": "east", "v": "1"})


def test_put_refuses_an_unknown_service_and_a_bad_weight(service, connect):
    at = {"ip": service.ip, "port": 81}
    assert service.call("PUT", "/v1/ns/instance", **at).status_code == 400
    service.provide(connect("naming"), 81)
    assert service.call("PUT", "/v1/ns/instance", **at, weight=10001).status_code == 400
    res_error(service.call("PUT", "/v2/ns/instance", **at, weight=-1), 400, 21001)


def test_disabling_is_pushed_and_keeps_the_instance_in_the_catalog(service, connect):
    service.provide(connect("naming"), 81, 82)
    consumer = connect("naming")
    assert consumer.subscribe("svc", **service.rpc).ok
    consumer.drain()
    service.edit("PUT", 81, enabled="false")
    consumer.pushed("svc", [82])
    service.lists(82)
    catalog = bare(service.call("GET", "/v1/ns/catalog/instances", clusterName="DEFAULT", pageNo=1, pageSize=10))
    assert {host["port"]: host["enabled"] for host in catalog["list"]} == {81: False, 82: True}
    service.edit("PUT", 81, enabled="true")
    consumer.pushed("svc", [81, 82])


def test_patch_changes_only_what_it_names(service, connect):
    service.provide(connect("naming"), 81)
    service.edit("PUT", 81, weight=5, metadata="by=ops")
    service.shows(81, weight=5)
    service.edit("PATCH", 81, weight=3)
    service.shows(81, weight=3, metadata={"by": "ops"})
    assert service.call("PATCH", "/v1/ns/instance", ip=service.ip, port=82, weight=3).status_code == 404


def test_batch_metadata_for_all_instances(service, connect):
    service.provide(connect("naming"), (81, {"metadata": {"own": "1"}}), 82)
    updated = bare(service.call("PUT", BATCH, metadata='{"canary":"yes","rack":"7"}'))["updated"]
    assert sorted(updated) == [f"{service.ip}:{port}:unknown:DEFAULT:ephemeral" for port in (81, 82)]
    service.shows(81, metadata={"own": "1", "canary": "yes", "rack": "7"})
    service.shows(82, metadata={"canary": "yes", "rack": "7"})
    assert len(bare(service.call("DELETE", BATCH, metadata='{"canary":"","own":""}'))["updated"]) == 2
    service.shows(81, metadata={"own": "1", "rack": "7"})  # the client's own key stays


def test_v2_batch_metadata_for_chosen_instances(service, connect):
    service.provide(connect("naming"), 81, 82)
    chosen = json.dumps([{"ip": service.ip, "port": port, "clusterName": "DEFAULT"} for port in (82, 83)])
    reply = service.call(
        "PUT", BATCH.replace("v1", "v2"), metadata='{"a":"b"}', instances=chosen, consistencyType="ephemeral"
    )
    assert res(reply) == {"updated": [f"{service.ip}:82:unknown:DEFAULT:ephemeral"]}
    service.shows(82, metadata={"a": "b"})
    has(service.hosts()[81], metadata={})


def catalog(service, **params):
    query = {"namespaceId": service.namespace, "pageNo": 1, "pageSize": 10, **params}
    return bare(service.server.get("/v1/ns/catalog/services", params=query))


def test_catalog_counts_and_filters(services, connect):
    orders = services("orders")
    services("order-archive", "OLD", orders.namespace).create()
    orders.provide(connect("naming"), 81, (82, {"healthy": False}), (83, {"clusterName": "west"}))
    everything = catalog(orders)
    assert (everything["count"], column(everything["serviceList"], "name")) == (2, ["order-archive", "orders"])
    (busy,) = catalog(orders, hasIpCount="true")["serviceList"]
    has(busy, name="orders", groupName="G", clusterCount=2, ipCount=3, healthyInstanceCount=2, triggerFlag="false")
    assert column(catalog(orders, serviceNameParam="archiv")["serviceList"], "name") == ["order-archive"]
    assert column(catalog(orders, groupNameParam="OLD")["serviceList"], "name") == ["order-archive"]
    last = catalog(orders, pageNo=2, pageSize=1)
    assert (last["count"], len(last["serviceList"])) == (2, 1)


def test_catalog_instances_pages_one_cluster(service, connect):
    service.provide(connect("naming"), 81, 82, 83, (84, {"clusterName": "west"}))
    ask = lambda cluster, n: service.call("GET", "/v1/ns/catalog/instances", clusterName=cluster, pageNo=n, pageSize=2)
    first, second = bare(ask("DEFAULT", 1)), bare(ask("DEFAULT", 2))
    assert (first["count"], second["count"], column(first["list"] + second["list"], "port")) == (3, 3, [81, 82, 83])
    (host,) = bare(ask("west", 1))["list"]
    has(host, ip=service.ip, port=84, clusterName="west", serviceName="G@@svc", healthy=True, ephemeral=True, weight=1)
    assert ask("north", 1).status_code == 404


def test_subscribers(service, connect):
    service.provide(connect("naming"), 81)
    consumer = connect("naming", client_ip=fresh_ip())
    assert consumer.subscribe("svc", **service.rpc).ok
    ask = lambda: bare(service.call("GET", V1 + "/subscribers"))
    (one,) = eventually(ask, lambda body: body["count"] == 1)["subscribers"]
    has(
        one,
        ip=consumer.client_ip,
        agent="Nacos-Java-Client:v2.5.1",
        namespaceId=service.namespace,
        serviceName="G@@svc",
    )
    consumer.close()
    eventually(ask, lambda body: (body["count"], body["subscribers"]) == (0, []))


def test_client_routes_for_a_connection(server, service, connect):
    client = connect("naming", client_ip=fresh_ip())
    service.provide(client, 81)
    assert client.subscribe("svc", **service.rpc).ok
    ask = lambda route: res(server.get("/v2/ns/client" + route, params={"clientId": client.connection_id}))
    assert client.connection_id in ask("/list")
    has(ask(""), clientId=client.connection_id, clientType="connection", ephemeral=True, clientIp=client.client_ip)
    key = {"namespace": service.namespace, "group": "G", "serviceName": "svc"}
    (published,), (subscribed,) = ask("/publish/list"), ask("/subscribe/list")
    has(published, **key, registeredInstance={"ip": service.ip, "port": 81, "cluster": "DEFAULT"})
    has(subscribed, **key)
    assert_types(subscribed["subscriberInfo"], app=str, agent=str, addr=str)
    (publisher,) = res(service.call("GET", "/v2/ns/client/service/publisher/list", ip=service.ip, port=81))
    has(publisher, clientId=client.connection_id, ip=service.ip, port=81, cluster="DEFAULT")


def test_client_routes_for_an_http_instance(server, service):
    service.register(81)
    client_id = f"{service.ip}:81#true"
    shown = res(server.get("/v2/ns/client", params={"clientId": client_id}))
    has(shown, clientId=client_id, clientType="ipPort", ephemeral=True, clientIp=service.ip, clientPort="81")
    assert_types(shown, lastUpdatedTime=int)
    res_error(server.get("/v2/ns/client", params={"clientId": f"{service.ip}:82#true"}), 404, 20004)


@pytest.mark.beyond
def test_patching_enabled_keeps_the_weight(service, connect):
    service.provide(connect("naming"), (81, {"weight": 5.0}))
    service.edit("PATCH", 81, enabled="false")
    service.lists()
    service.edit("PATCH", 81, enabled="true")
    has(service.lists(81)[81], weight=5)

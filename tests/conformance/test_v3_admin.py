"""The admin API of Nacos 3.0 (http.md 10)."""

import json

import pytest
import yaml

from admin_support import (
    SAMPLE,
    SAMPLES,
    column,
    fresh_ip,
    from_ip,
    has,
    manifest,
    operations,
    page,
    res,
    res_error,
    unzipped,
    zipped,
)
from nacos_grpc import assert_types, eventually, md5

pytestmark = pytest.mark.v3
CS, NS, CORE = "/v3/admin/cs", "/v3/admin/ns", "/v3/admin/core"


def detail(configs, data_id, group="G"):
    return res(configs.server.get(CS + "/config", params=configs.key3(data_id, group)))


def upload(configs, archive, **params):
    query = {"namespaceId": configs.tenant, **params}
    return configs.server.post(CS + "/config/import", params=query, files={"file": ("configs.zip", archive)})


def test_config_publish_read_delete(server, configs):
    key, extras = configs.key3("a"), {"type": "yaml", "appName": "shop", "desc": "说明", "configTags": "red"}
    res_error(server.post(CS + "/config", data=key), 400, 10000)
    assert res(server.post(CS + "/config", data={**key, **extras, "content": "k: v", "srcUser": "mei"})) is True
    data = detail(configs, "a")
    has(data, **key, **extras, content="k: v", md5=md5("k: v"), createUser="mei")
    assert_types(data, id=str, createTime=int, modifyTime=int, createIp=str)
    configs.reads("a", "k: v")
    assert res(server.delete(CS + "/config", params=key)) is True
    res_error(server.get(CS + "/config", params=key), 404, 20004)


def test_config_list_and_batch_delete(server, configs):
    for data_id in ("app-1", "app-2", "db"):
        configs.publish(data_id, "about " + data_id, type="yaml")
    ask = lambda **params: server.get(CS + "/config/list", params={"namespaceId": configs.tenant, **params})
    apps = page(res(ask(dataId="app*", search="blur")), 2)
    (db,) = page(res(ask(configDetail="*about db*")), 1)
    has(db, **configs.key3("db"), type="yaml", id=detail(configs, "db")["id"])
    assert len(page(res(ask(pageNo=2, pageSize=2)), 3, 2, 2)) == 1
    res_error(ask(pageNo=0), 400, 20002)
    assert res(server.delete(CS + "/config/batch", params={"ids": ",".join(column(apps, "id"))})) is True
    assert column(page(res(ask()), 1), "dataId") == ["db"]


def test_history(server, configs):
    configs.publish("a", "one", src_user="mei")
    configs.publish("a", "two")
    ask = lambda route, data_id="a", **params: server.get(
        CS + "/history" + route, params=configs.key3(data_id, **params)
    )
    entries = page(res(ask("/list")), 2)
    assert operations(entries) == ["U", "I"]
    has(entries[1], **configs.key3("a"), srcUser="mei", publishType="formal")
    assert_types(entries[1], id=str, createTime=int, modifyTime=int)
    has(res(ask("", nid=entries[0]["id"])), content="one", md5=md5("one"))
    has(res(ask("/previous", id=detail(configs, "a")["id"])), id=entries[0]["id"], content="one")
    res_error(ask("", "b", nid=entries[0]["id"]), 403, 10001)
    assert column(res(ask("/configs")), "dataId") == ["a"]


def test_beta(server, configs):
    configs.store("a", "formal")
    key = configs.key3("a")
    assert res(server.post(CS + "/config", data={**key, "content": "trial"}, headers={"betaIps": "127.0.0.7"})) is True
    configs.reads("a", "trial", headers=from_ip("127.0.0.7"))
    beta = res(server.get(CS + "/config/beta", params=key))
    has(beta, **key, content="trial", md5=md5("trial"), grayName="beta")
    has(json.loads(beta["grayRule"]), type="beta", expr="127.0.0.7")
    assert res(server.delete(CS + "/config/beta", params=key)) is True
    res_error(server.get(CS + "/config/beta", params=key), 404, 20004)
    configs.reads("a", "formal", headers=from_ip("127.0.0.7"))


def test_listeners(server, configs, connect):
    configs.store("a", "x")
    client = connect(client_ip=fresh_ip())
    assert client.listen("a", md5("x"), "G", configs.tenant).ok
    by_config = res(server.get(CS + "/config/listener", params=configs.key3("a")))
    assert by_config == {"queryType": "config", "listenersStatus": {client.client_ip: md5("x")}}
    by_address = res(server.get(CS + "/listener", params={"ip": client.client_ip, "namespaceId": configs.tenant}))
    assert by_address == {"queryType": "ip", "listenersStatus": {f"a+G+{configs.tenant}": md5("x")}}


@pytest.mark.parametrize("sample", ["nacos-2.5.1-v2.zip", "nacos-3.0.3.zip"])
def test_import_then_export(server, namespace, sample):
    configs = namespace()
    has(res(upload(configs, (SAMPLES / sample).read_bytes())), succCount=3, skipCount=0)
    entries = unzipped(server.get(CS + "/config/export", params={"namespaceId": configs.tenant, "ids": ""}))
    items = yaml.safe_load(entries.pop(".metadata.yml"))["metadata"]
    found = {
        (i["group"], i["dataId"]): (
            entries[f"{i['group']}/{i['dataId']}"],
            i["type"],
            i.get("appName") or None,
            i.get("desc") or None,
        )
        for i in items
    }
    assert (found, len(entries)) == (SAMPLE, 3)


def test_import_policies(configs, namespace):
    archive = zipped({"G/a": "new", "G/b": "new", "G/c": "new", ".metadata.yml": manifest("a", "b", "c")})
    a, b, c = ({"dataId": data_id, "group": "G"} for data_id in "abc")
    res_error(upload(configs, archive), 200, 22001)
    configs = namespace()
    configs.store("b", "old")
    has(res(upload(configs, archive)), succCount=1, skipCount=1, failData=[b], skipData=[c])
    has(res(upload(configs, archive, policy="SKIP")), succCount=1, skipCount=2, skipData=[a, b])
    has(detail(configs, "b"), content="old")
    has(res(upload(configs, archive, policy="OVERWRITE")), succCount=3, skipCount=0)
    has(detail(configs, "b"), content="new")


def test_clone(server, configs, namespace):
    configs.publish("a", "k: v", type="yaml")
    copy = namespace()
    clone = lambda items: server.post(CS + "/config/clone", params={"namespaceId": copy.tenant}, json=items)
    has(
        res(clone([{"configId": detail(configs, "a")["id"], "targetDataId": "b", "targetGroupName": "H"}])), succCount=1
    )
    has(detail(copy, "b", "H"), content="k: v", type="yaml")
    res_error(clone([]), 200, 100006)


def test_namespaces(server, name):
    route, key = CORE + "/namespace", {"namespaceId": name}
    assert res(server.get(route + "/check", params=key)) == 0
    assert res(server.post(route, data={**key, "namespaceName": "one"})) is True
    res_error(server.post(route, data={**key, "namespaceName": "again"}), 400, 22002)
    assert res(server.get(route + "/check", params=key)) == 1
    assert res(server.put(route, data={**key, "namespaceName": "二", "namespaceDesc": "second"})) is True
    has(
        res(server.get(route, params=key)),
        namespace=name,
        namespaceShowName="二",
        namespaceDesc="second",
        configCount=0,
        type=1,
    )
    items = res(server.get(route + "/list"))
    has(items[0], namespace="public", namespaceShowName="public", type=0)
    assert name in column(items, "namespace")
    assert res(server.delete(route, params=key)) is True
    res_error(server.get(route, params=key), 404, 22001)


def test_service_create_update_delete(service):
    route = NS + "/service"
    assert res(service.call("POST", route, protectThreshold=0.5, metadata='{"a":"b"}')) == "ok"
    res_error(service.call("POST", route), 400, 21007)
    has(
        res(service.call("GET", route)),
        **service.key(),
        protectThreshold=0.5,
        metadata={"a": "b"},
        ephemeral=False,
        clusterMap={},
    )
    assert res(service.call("PUT", route, protectThreshold=0.25)) == "ok"
    eventually(lambda: res(service.call("GET", route))["protectThreshold"] == 0.25)
    assert res(service.call("DELETE", route)) == "ok"
    res_error(eventually(lambda: service.call("GET", route), lambda reply: not reply.ok), 400, 21008)


def test_service_list_and_subscribers(server, services, connect):
    busy = services("busy")
    assert res(services("idle", "G", busy.namespace).call("POST", NS + "/service")) == "ok"
    client = connect("naming", client_ip=fresh_ip())
    busy.provide(client, 81, (82, {"healthy": False}))
    ask = lambda **params: res(server.get(NS + "/service/list", params={"namespaceId": busy.namespace, **params}))
    assert column(page(ask(), 2), "name") == ["busy", "idle"]
    assert column(page(ask(serviceNameParam="idl"), 1), "name") == ["idle"]
    has(
        page(ask(ignoreEmptyService="true"), 1)[0],
        name="busy",
        groupName="G",
        clusterCount=1,
        ipCount=2,
        healthyInstanceCount=1,
    )
    assert client.subscribe("busy", **busy.rpc).ok
    (one,) = eventually(lambda: res(busy.call("GET", NS + "/service/subscribers"))["pageItems"])
    has(one, **busy.key(), ip=client.client_ip, agent="Nacos-Java-Client:v2.5.1")


def test_instance_routes(service):
    route, at = NS + "/instance", {"ip": service.ip, "port": 81}
    assert res(service.call("POST", route, **at, metadata='{"own":"1"}')) == "ok"
    service.lists(81)
    assert res(service.call("PUT", route, **at, weight=5, metadata='{"by":"ops"}')) == "ok"
    service.shows(81, weight=5)
    assert res(service.call("PUT", route + "/partial", **at, weight=3)) == "ok"
    assert res(service.call("PUT", route + "/metadata/batch", metadata='{"rack":"7"}'))["updated"] == [
        f"{service.ip}:81:unknown:DEFAULT:ephemeral"
    ]
    expected = {"weight": 3, "metadata": {"own": "1", "by": "ops", "rack": "7"}}
    service.shows(81, **expected)
    has(
        res(service.call("GET", route, **at)),
        **at,
        **expected,
        clusterName="DEFAULT",
        serviceName="G@@svc",
        enabled=True,
    )
    assert column(res(service.call("GET", route + "/list")), "port") == [81]
    assert res(service.call("DELETE", route, **at)) == "ok"
    res_error(eventually(lambda: service.call("GET", route, **at), lambda reply: not reply.ok), 404, 20004)


def test_cluster_update(service):
    service.register(81, ephemeral="false")
    form = {
        "clusterName": "DEFAULT",
        "checkPort": 8081,
        "useInstancePort4Check": "false",
        "metadata": '{"zone":"east"}',
    }
    assert res(service.call("PUT", NS + "/cluster", **form, healthChecker='{"type":"NONE"}')) == "ok"
    service.lists(81)
    cluster = res(service.call("GET", NS + "/service"))["clusterMap"]["DEFAULT"]
    has(
        cluster,
        healthChecker={"type": "NONE"},
        healthyCheckPort=8081,
        useInstancePortForCheck=False,
        metadata={"zone": "east"},
    )


def test_client_routes(server, service, connect):
    client = connect("naming", client_ip=fresh_ip())
    service.provide(client, 81)
    assert client.subscribe("svc", **service.rpc).ok
    ask = lambda route: res(server.get(NS + "/client" + route, params={"clientId": client.connection_id}))
    assert client.connection_id in ask("/list")
    has(ask(""), clientId=client.connection_id, clientType="connection", ephemeral=True, clientIp=client.client_ip)
    (published,), (subscribed,) = ask("/publish/list"), ask("/subscribe/list")
    has(published, **service.key())
    has(published["publisherInfo"], ip=service.ip, port=81, clusterName="DEFAULT")
    has(subscribed["subscriberInfo"], agent="Nacos-Java-Client:v2.5.1")
    for route in ("publisher", "subscriber"):
        assert column(res(service.call("GET", f"{NS}/client/service/{route}/list")), "clientId") == [
            client.connection_id
        ]


def test_server_state(server):
    assert res(server.get(CORE + "/state/liveness")) == res(server.get(CORE + "/state/readiness")) == "ok"
    assert_types(res(server.get(CORE + "/state")), version=str, startup_mode=str, auth_enabled=str)
    me = res(server.get(CORE + "/cluster/node/self"))
    has(me, port=server.port, state="UP")
    assert me["address"] in column(res(server.get(CORE + "/cluster/node/list")), "address")
    assert_types(
        res(server.get(NS + "/ops/metrics", params={"onlyStatus": "false"})),
        status=str,
        serviceCount=int,
        instanceCount=int,
    )
    has(res(server.get(NS + "/ops/switches")), healthCheckEnabled=True, clientBeatInterval=5000)


def test_loader(server, connect):
    client = connect()
    assert client.connection_id in res(server.get(CORE + "/loader/current"))
    load = res(server.get(CORE + "/loader/cluster"))
    assert load["total"] == sum(node["sdkConCount"] for node in load["detail"]) >= 1
    res(server.post(CORE + "/loader/reloadClient", data={"connectionId": client.connection_id}))
    client.push("ConnectResetRequest")


@pytest.mark.beyond
def test_import_of_the_old_layout_and_export_without_ids(server, namespace):
    configs = namespace()
    has(res(upload(configs, (SAMPLES / "nacos-2.5.1-old.zip").read_bytes())), succCount=3)
    assert len(unzipped(server.get(CS + "/config/export", params={"namespaceId": configs.tenant}))) == 4

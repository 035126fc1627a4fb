"""The server's own state, switches, connections and Prometheus discovery (http.md 4, 8 and 9)."""

import pytest

from admin_support import NUMBER, bare, column, fresh, fresh_ip, has, res, res_error, rest, text
from nacos_grpc import assert_types, eventually

pytestmark = pytest.mark.admin
v2only = pytest.mark.v2only
SWITCHES = "/v1/ns/operator/switches"


@v2only
def test_health_routes(server):
    for probe in ("liveness", "readiness"):
        text(server.get(f"/v1/console/health/{probe}"), "OK")
        assert res(server.get(f"/v2/console/health/{probe}")) == "ok"
    text(server.get("/v1/cs/health"), "UP")
    assert rest(server.get("/v1/core/cluster/health")) == res(server.get("/v2/core/cluster/node/self/health")) == "UP"


@v2only
def test_server_state(server):
    state = bare(server.get("/v1/console/server/state"))
    has(
        state,
        auth_enabled="false",
        login_page_enabled="false",
        auth_admin_request="false",
        server_port=str(server.port),
    )
    assert state["startup_mode"] in ("standalone", "cluster") and state["version"][0].isdigit()
    assert all(value is None or isinstance(value, str) for value in state.values())


@v2only
def test_members(server):
    for unwrap, self_route, list_route in (
        (rest, "/v1/core/cluster/self", "/v1/core/cluster/nodes"),
        (res, "/v2/core/cluster/node/self", "/v2/core/cluster/node/list"),
    ):
        me = unwrap(server.get(self_route))
        has(me, port=server.port, address=f"{me['ip']}:{server.port}", state="UP")
        assert_types(me["extendInfo"], version=str)
        assert column(unwrap(server.get(list_route)), "address").count(me["address"]) == 1
    assert me["address"] in rest(server.get("/v1/core/cluster/simple/nodes"))
    assert me["address"] not in column(res(server.get(list_route, params={"state": "DOWN"})), "address")
    res_error(server.get(list_route, params={"state": "ASLEEP"}), 400, 23000)


def test_metrics(server, service, connect):
    client = connect("naming")
    service.provide(client, 81, 82, 83)
    assert client.subscribe("svc", **service.rpc).ok
    assert bare(server.get("/v1/ns/operator/metrics")) == {"status": "UP"}
    metrics = bare(server.get("/v1/ns/operator/metrics", params={"onlyStatus": "false"}))
    assert_types(
        metrics,
        status=str,
        ephemeralIpPortClientCount=int,
        persistentIpPortClientCount=int,
        cpu=NUMBER,
        load=NUMBER,
        mem=NUMBER,
    )
    least = {
        "serviceCount": 1,
        "instanceCount": 3,
        "subscribeCount": 1,
        "clientCount": 1,
        "connectionBasedClientCount": 1,
    }
    assert all(metrics[key] >= count for key, count in least.items()), metrics


@v2only
def test_switch_defaults(server):
    for switches in (bare(server.get(SWITCHES)), res(server.get("/v2/ns/operator/switches"))):
        has(
            switches, healthCheckEnabled=True, checkTimes=3, pushEnabled=True, distroEnabled=True, lightBeatEnabled=True
        )
        has(switches, clientBeatInterval=5000, defaultPushCacheMillis=10000, defaultInstanceEphemeral=True)
        has(switches, tcpHealthParams={"min": 1000, "max": 5000, "factor": 0.75})


@v2only
def test_switch_changes_the_beat_interval(server, service, alone):
    service.register(81)
    beat = lambda: bare(service.call("PUT", "/v1/ns/instance/beat", ip=service.ip, port=81))["clientBeatInterval"]
    try:
        text(server.put(SWITCHES, data={"entry": "clientBeatInterval", "value": 4000}), "ok")
        eventually(lambda: bare(server.get(SWITCHES))["clientBeatInterval"] == 4000)
        eventually(beat, lambda interval: interval == 4000)
    finally:
        assert res(server.put("/v2/ns/operator/switches", data={"entry": "clientBeatInterval", "value": 5000})) == "ok"
        eventually(beat, lambda interval: interval == 5000)


@v2only
def test_switch_refuses_a_value_out_of_range(server):
    assert server.put(SWITCHES, data={"entry": "pushCacheMillis", "value": 5}).status_code == 400
    has(bare(server.get(SWITCHES)), defaultPushCacheMillis=10000)


@v2only
def test_loader_lists_connections(server, connect):
    client = connect("config", client_ip=fresh_ip(), labels={"AppName": "shop"})
    current = lambda: bare(server.get("/v2/core/loader/current"))
    meta = current()[client.connection_id]["metaInfo"]
    has(
        meta,
        connectionId=client.connection_id,
        clientIp=client.client_ip,
        appName="shop",
        version="Nacos-Java-Client:v2.5.1",
    )
    has(meta["labels"], module="config", source="sdk")
    load = bare(server.get("/v2/core/loader/cluster"))
    assert_types(load, total=int, min=int, max=int, avg=int, memberCount=int, detail=list)
    assert load["total"] == sum(int(node["metric"]["sdkConCount"]) for node in load["detail"]) >= 1
    client.close()
    eventually(lambda: client.connection_id not in current())


@v2only
def test_reload_client_asks_one_connection_to_move(server, connect):
    chosen, other = connect(), connect()
    query = {"connectionId": chosen.connection_id, "redirectAddress": "127.0.0.2:8850"}
    text(server.get("/v2/core/loader/reloadClient", params=query), "success")
    has(chosen.push("ConnectResetRequest"), serverIp="127.0.0.2", serverPort="8850")
    other.no_push("ConnectResetRequest")


def test_unknown_routes(server):
    assert server.get("/v1/ns/nothing").status_code == 501
    assert server.get("/v1/cs/nothing").status_code == 404


def test_prometheus_discovery(server, services, connect):
    web = services("web")
    db = services("db", "H", web.namespace)
    web.provide(
        connect("naming"),
        (81, {"clusterName": "east", "metadata": {"app.tier-name": "front"}}),
        (82, {"healthy": False}),
    )
    db.provide(connect("naming"), 83)
    found = lambda route: {item["targets"][0]: item["labels"] for item in bare(server.get("/prometheus" + route))}
    expected = {
        f"{web.ip}:81": {"__meta_clusterName": "east", "app_tier_name": "front"},
        f"{web.ip}:82": {"__meta_clusterName": "DEFAULT"},
    }
    assert found(f"/namespaceId/{web.namespace}/service/web") == expected
    assert set(found(f"/namespaceId/{web.namespace}")) == {*expected, f"{db.ip}:83"}
    assert set(found("")) >= {*expected, f"{db.ip}:83"}
    assert found(f"/namespaceId/{fresh()}") == {}


@pytest.mark.beyond
@pytest.mark.parametrize(
    "method, route",
    [
        ("GET", "/v1/cs/ops/derby"),
        ("POST", "/v1/cs/ops/data/removal"),
        pytest.param("GET", "/v3/admin/cs/ops/derby", marks=pytest.mark.v3),
        pytest.param("POST", "/v3/admin/cs/ops/derby/import", marks=pytest.mark.v3),
    ],
)
def test_database_maintenance_routes_do_not_exist(server, method, route):
    assert bare(server.get("/v1/ns/operator/metrics")) == {"status": "UP"}
    assert server.request(method, route).status_code == 404

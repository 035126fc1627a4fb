"""The registry through restarts, and as particular clients use it."""

import json

import pytest

import nacos_grpc
from nacos_grpc import GROUP, eventually, instance

JAVA_1X = {"User-Agent": "Nacos-Java-Client:v1.4.1"}
DUBBO_SERVICE = "providers:org.example.Greeter:1.0.0:"
DUBBO_METADATA = {
    "side": "provider",
    "methods": "greet,wave",
    "path": "org.example.Greeter",
    "dubbo.endpoints": '[{"port":20880,"protocol":"dubbo"}]',
    "owner": "阿梅 & co = 100%",
    "empty": "",
}


def beat(server, service, port, **fields):
    data = {"serviceName": f"{GROUP}@@{service}", "ip": "127.0.0.1", "port": port, **fields}
    return server.put("/v1/ns/instance/beat", data=data, headers=JAVA_1X).json()["code"]


def test_java_1x_finds_the_status_route(server):
    assert server.get("/v1/ns/operator/metrics", headers=JAVA_1X).json() == {"status": "UP"}


@pytest.mark.parametrize("full_beat", [False, True], ids=["registers-again", "full-beat"])
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_dubbo_provider_returns_with_the_same_metadata_after_a_restart(server, ending, full_beat):
    server.register(DUBBO_SERVICE, 20880, metadata=json.dumps(DUBBO_METADATA))
    before = server.instances(DUBBO_SERVICE)
    assert before[0]["metadata"] == DUBBO_METADATA
    eventually((server.data_dir / "services").exists)
    getattr(server, ending)()
    server.start()

    # On a failure the consumer keeps its list; an empty one would make it stop calling.
    assert server.get("/v1/ns/instance/list", params={"serviceName": DUBBO_SERVICE}).status_code == 503
    assert server.instances("never-registered") == []
    if full_beat:
        sent = {"ip": "127.0.0.1", "port": 20880, "cluster": "DEFAULT", "weight": 1.0, "metadata": DUBBO_METADATA}
        assert beat(server, DUBBO_SERVICE, 20880, beat=json.dumps(sent)) == 10200
    else:
        assert beat(server, DUBBO_SERVICE, 20880) == 20404
        server.register(DUBBO_SERVICE, 20880, metadata=json.dumps(DUBBO_METADATA))
    assert server.instances(DUBBO_SERVICE) == before


def test_dubbo_batch_holds_one_address_several_times(server):
    client = nacos_grpc.Client(server, "naming")
    try:
        sent = [instance(20880, metadata={"group": group}) for group in ("a", "b", "b")]
        client.batch(DUBBO_SERVICE, sent).expect("BatchInstanceResponse")
        assert sorted(host["metadata"]["group"] for host in server.instances(DUBBO_SERVICE)) == ["a", "b"]
    finally:
        client.close()


def test_an_interface_with_many_methods_registers_once_the_limit_is_raised(new_server):
    server = new_server("--max-metadata-length", "8192").start()
    metadata = {**DUBBO_METADATA, "methods": ",".join(f"findOrdersByAccount{n}" for n in range(200))}
    server.register(DUBBO_SERVICE, 20880, metadata=json.dumps(metadata))
    with nacos_grpc.Client(server, "naming") as client:
        client.register("single", instance(20880, metadata=metadata)).expect("InstanceResponse")
        client.batch("batch", [instance(20880, metadata=metadata)]).expect("BatchInstanceResponse")
        assert [server.instances(name)[0]["metadata"] for name in ("single", "batch")] == [metadata] * 2
        assert "the limit is 8192" in client.register("s", instance(1, metadata={"k": "v" * 8192}))["message"]
        assert "1025 keys" in client.register("s", instance(1, metadata=dict.fromkeys(range(1025), "")))["message"]

    at = {"serviceName": DUBBO_SERVICE, "ip": "127.0.0.1", "port": 20880, "weight": 2}
    assert server.put("/v1/ns/instance", data={**at, "metadata": json.dumps(metadata)}).text == "ok"
    assert server.put("/v1/ns/instance", data={**at, "metadata": "k=" + "v" * 1024}).status_code == 400
    assert [(host["metadata"], host["weight"]) for host in server.instances(DUBBO_SERVICE)] == [(metadata, 2)]


def test_persistent_instances_and_settings_survive_a_kill_and_a_new_address(server):
    server.register("db", 3306, ephemeral="false", weight="2.5", metadata="role=primary")
    assert server.put("/v1/ns/service", data={"serviceName": "db", "protectThreshold": 1}).text == "ok"
    before = server.instances("db")
    server.kill()
    server.host = "127.0.0.2"
    server.start()
    assert server.instances("db") == before
    assert server.get("/v1/ns/service", params={"serviceName": "db"}).json()["protectThreshold"] == 1


def test_toggling_enabled_does_not_freeze_the_metadata(server):
    server.register("orders", 81, metadata="version=1")
    for enabled in ("false", "true"):
        at = {"serviceName": "orders", "ip": "127.0.0.1", "port": 81, "enabled": enabled}
        assert server.request("PATCH", "/v1/ns/instance", data=at).text == "ok"
    server.register("orders", 81, metadata="version=2", weight="3")
    assert [(host["metadata"], host["weight"]) for host in server.instances("orders")] == [({"version": "2"}, 3)]


def test_go_sends_null_for_no_metadata(server):
    server.register("orders", 81, metadata="null", enable="true")
    assert server.instances("orders")[0]["metadata"] == {}


@pytest.mark.parametrize(
    ("route", "fields", "cause"),
    [
        ("/instance", {"metadata": "no-equals-sign"}, "'metadata'"),
        ("/instance", {"metadata": '{"a":{"b":1}}'}, "'metadata'"),
        ("/instance", {"weight": "NaN"}, "'weight'"),
        ("/instance/beat", {"beat": "[]"}, "'beat'"),
        ("/instance/beat", {"beat": '{"port":70000}'}, "'port'"),
        ("/service", {"protectThreshold": 2}, "'protectThreshold'"),
        ("/cluster", {"healthChecker": '{"type":"MYSQL"}'}, "MYSQL"),
        ("/cluster", {"healthChecker": '{"type":"HTTP","headers":"A:b\\r\\nC:d"}'}, "'headers'"),
    ],
)
def test_bad_input_is_a_400_that_names_it(server, route, fields, cause):
    server.register("orders", 81)
    usual = {"serviceName": "orders", "ip": "127.0.0.1", "port": 81, "clusterName": "DEFAULT", "checkPort": 81}
    reply = server.put(f"/v1/ns{route}", data={**usual, "useInstancePort4Check": "true", **fields})
    assert (reply.status_code, cause in reply.text) == (400, True), reply.text

"""The handshake, the envelope, transport errors and liveness (grpc.md 2, 3, 6, 7)."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nacos_grpc import GROUP, assert_types, eventually, instance

core, beyond, slow = pytest.mark.core, pytest.mark.beyond, pytest.mark.slow


def assert_error(reply, code):
    assert (reply.type, reply["errorCode"], reply["success"]) == ("ErrorResponse", code, False), reply
    assert reply["resultCode"] != 200


@core
def test_server_check_needs_no_registration(connect):
    reply = connect(handshake=False).check()
    assert_types(reply, resultCode=int, errorCode=int, success=bool, connectionId=str, supportAbilityNegotiation=bool)
    assert (reply["errorCode"], reply["success"], reply["supportAbilityNegotiation"]) == (0, True, True)
    assert reply["connectionId"]
    assert None not in reply.values()


@core
def test_connection_id_is_stable_and_belongs_to_the_socket(connect):
    one, other = connect(), connect()
    before_setup = one.connection_id
    assert one.check()["connectionId"] == before_setup
    assert other.connection_id != before_setup


@core
def test_handshake_of_java_2_3_and_later(connect, name):
    client = connect(handshake=False)
    client.check()
    client.setup(tenant="", abilityTable={})
    ack = client.push("SetupAckRequest", timeout=5)
    assert_types(ack, headers=dict, abilityTable=dict)
    assert ack["abilityTable"]["supportPersistentInstanceByGrpc"] is True
    assert all(type(value) is bool for value in ack["abilityTable"].values())
    assert client.query(name).type == "ConfigQueryResponse", "the ack promises that the connection is registered"


@core
def test_handshake_of_java_2_0_gets_no_setup_ack(connect):
    client = connect(handshake=False)
    client.check()
    abilities = {"remoteAbility": {"supportRemoteConnection": True}, "configAbility": {"supportRemoteMetrics": True}}
    client.setup(
        clientVersion="Nacos-Java-Client:v2.0.4", tenant="", abilities=abilities, module="internal", headers={}
    )
    client.wait_registered()
    client.no_push()


@core
def test_handshake_of_go(connect, name):
    client = connect("naming", handshake=False)
    client.check()
    client.setup(clientVersion="Nacos-Go-Client:v2.3.5", tenant="", clientAbilities={}, requestId="", module="internal")
    client.wait_registered()
    client.register(name, instance(8001), requestId="", module="naming").expect("InstanceResponse")
    client.no_push()


@core
def test_handshake_of_rust_starts_with_the_stream(connect):
    client = connect(handshake=False)
    setup = {
        "headers": {},
        "requestId": None,
        "clientVersion": "Nacos-Rust-Client:0.8.0",
        "tenant": "",
        "labels": {"source": "sdk", "module": "config"},
        "abilities": {},
    }
    client.send("ConnectionSetupRequest", setup, type_url="ConnectionSetupRequest")
    body = {"headers": {}, "requestId": None}
    health = eventually(lambda: client.call("HealthCheckRequest", body, type_url="HealthCheckRequest"), lambda r: r.ok)
    assert (health.type, health["errorCode"], health["success"]) == ("HealthCheckResponse", 0, True)
    assert client.call("ServerCheckRequest", body, type_url="ServerCheckRequest")["connectionId"]


@core
def test_health_check_before_setup_is_301(connect):
    client = connect(handshake=False)
    client.check()
    assert_error(client.call("HealthCheckRequest"), 301)


@core
def test_write_on_an_unregistered_socket_is_301_and_has_no_effect(connect, name):
    registered, stranger = connect(), connect(handshake=False)
    assert_error(stranger.publish(name, "a=1"), 301)
    registered.store(name + "-later", "a=1")
    assert registered.query(name)["errorCode"] == 300


@core
def test_unknown_request_type_is_302_and_the_connection_survives(connect):
    client = connect()
    assert_error(client.call("NoSuchRequest"), 302)
    client.call("HealthCheckRequest").expect("HealthCheckResponse")


@core
def test_body_that_is_not_json_is_502_and_the_connection_survives(connect):
    client = connect()
    assert_error(client.call("ConfigQueryRequest", b'{"dataId": '), 502)
    client.call("HealthCheckRequest").expect("HealthCheckResponse")


@core
def test_unknown_fields_and_sdk_headers_are_ignored(connect, name):
    headers = {
        "app": "shop",
        "Client-AppName": "shop",
        "Client-RequestTS": "1700000000000",
        "charset": "UTF-8",
        "exConfigInfo": "true",
        "notify": "false",
        "accessToken": "left over from another server",
    }
    client = connect(headers=headers)
    client.store(name, "a=1", module="config", headers=headers, futureField={"nested": [1, None, 2.5]})


@core
def test_undecodable_stream_message_is_dropped(connect, name):
    client = connect()
    client.send("ConfigChangeNotifyResponse", b"not json")
    client.send("ConfigChangeNotifyResponse", {"requestId": "987654321", "resultCode": 200})
    client.listen(name).expect("ConfigChangeBatchListenResponse")
    client.publish(name, "a=1").expect("ConfigPublishResponse")
    assert client.push("ConfigChangeNotifyRequest")["dataId"] == name


@core
def test_concurrent_calls_on_one_connection_get_their_own_answers(connect, name):
    client = connect()
    for n in range(8):
        client.store(f"{name}-{n}", f"value {n}")
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda n: client.query(f"{name}-{n % 8}"), range(200)))
    assert [reply.get("content") for reply in replies] == [f"value {n % 8}" for n in range(200)]


@core
@slow
def test_idle_client_is_probed_and_kept_if_it_answers(connect, name):
    client = connect("naming")
    client.register(name, instance(8001)).expect("InstanceResponse")
    quiet_since = time.monotonic()
    probe = client.push("ClientDetectionRequest", timeout=45)
    assert probe.at - quiet_since > 15
    assert_types(probe, requestId=str, headers=dict)
    assert not client.stream_ended.wait(8)
    client.hosts(name, [8001])


@core
@slow
def test_idle_client_that_ignores_the_probe_loses_its_connection_and_instances(connect, name):
    mute, watcher = connect("naming", auto_ack=False), connect("naming")
    mute.register(name, instance(8001)).expect("InstanceResponse")
    watcher.hosts(name, [8001])
    mute.push("ClientDetectionRequest", timeout=45)
    assert mute.stream_ended.wait(20)
    watcher.hosts(name, [])


@core
@beyond
def test_grpc_is_also_served_on_the_main_port(server, connect, name):
    client = connect(port=server.port)
    client.listen(name).expect("ConfigChangeBatchListenResponse")
    connect().store(name, "a=1")
    assert client.push("ConfigChangeNotifyRequest")["dataId"] == name
    assert server.get("/v1/cs/configs", params={"dataId": name, "group": GROUP}).text == "a=1"

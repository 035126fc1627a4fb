"""Rules and limits on the real binary. The modules' tests cover their arithmetic."""

import json
import socket

import pytest

from accounts import guarded
from nacos_grpc import Client, eventually, instance
from support import GROUP

CONFIG = {"dataId": "a", "group": GROUP}


def rules(server):
    return server.get("/nacre/limits").json()["data"]["rules"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def nacos_home(server, properties, **files):
    write(server.home / "nacos/conf/application.properties", properties)
    for name, content in files.items():
        write(server.home / "nacos/data" / ("connection" if name == "limitRule" else "tps") / name, content)
    server.flags += ["--config", "nacos/conf/application.properties"]
    return server


PLUGIN_ON = "nacos.plugin.control.manager.type=nacos"
NO_QUERIES = json.dumps(
    {"pointName": "ConfigQuery", "pointRule": {"maxCount": 0, "monitorType": "intercept"}}, indent=1
)


def test_nacoss_rule_files_hold_until_a_route_lifts_them(new_server):
    saved = "\ufeff" + NO_QUERIES.replace("\n", "\r\n")
    files = {"ConfigQuery": saved, "ConfigQuery.bak": "?", "limitRule": '{"countLimit": 1}'}
    server = nacos_home(new_server(), PLUGIN_ON, **files).start()
    assert "ConfigQuery.bak: its name is not one of the rate points" in server.log
    with Client(server) as first, Client(server, handshake=False) as second:
        refused = first.query("a")
        assert refused.type == "ConfigQueryResponse"
        assert refused["errorCode"] == 503 and refused["message"].startswith("Tps Flow restricted:tps over limit :0")
        second.check()
        second.setup()
        assert second.stream_ended.wait(20)
        assert server.post("/nacre/limits", data={"point": "ConfigQuery", "maxCount": -1}).ok
        assert first.query("a")["errorCode"] == 300
    server.restart()
    assert [(rule["point"], rule["maxCount"], rule["origin"]) for rule in rules(server)] == [
        ("ConfigQuery", -1, "cluster"),
        ("Connection", 1, "file"),
    ]


def test_rule_files_are_ignored_while_nacoss_plugin_is_off(new_server):
    server = nacos_home(new_server(), "nacos.plugin.control.rule.local.basedir=nacos", ConfigQuery=NO_QUERIES)
    assert rules(server.start()) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rules-dir", "nacos"], "nacos/data/tps/ConfigQuery: line 1 is not JSON"),
        (["--rules-dir", "absent"], "--rules-dir: cannot read absent"),
        (["--trusted-proxies", "localhost"], '--trusted-proxies: "localhost" is not an IP address'),
    ],
)
def test_a_bad_rule_file_or_range_stops_the_start(new_server, flags, cause):
    server = nacos_home(new_server(*flags), "", ConfigQuery="{")
    server.launch()
    assert server.wait() == 2
    assert cause in server.log


def test_every_counted_route_and_type_is_seen_by_a_monitor(server):
    for point in server.get("/nacre/limits").json()["data"]["points"]:
        scope = {} if point in ("Connection", "HealthCheck") else {"namespaceId": "public"}
        assert server.post("/nacre/limits", data={"point": point, "maxCount": 0, "monitorType": "monitor", **scope}).ok
    host = {"serviceName": "s", "ip": "127.0.0.1", "port": 1, "metadata": '{"a":"b"}', "protectThreshold": 0}
    page = {"pageNo": 1, "pageSize": 1}
    with Client(server) as config, Client(server, "naming") as naming:
        assert config.listen("a").ok and config.publish("a", "x").ok and config.push() and config.query("a").ok
        assert config.remove("a").ok
        assert naming.register("g", instance(1)).ok and naming.batch("g", [instance(1)]).ok
        assert naming.lookup("g").ok and naming.subscribe("g").ok and naming.naming("ServiceListRequest", "", **page).ok
        for kind in ("ConfigFuzzyWatchRequest", "NamingFuzzyWatchRequest"):
            assert naming.call(kind, {"groupKeyPattern": "public>>G>>*", "watchType": "WATCH"}).ok
        lock = {"key": "k", "lockType": "NACOS_LOCK", "expiredTime": 1}
        assert naming.call("LockOperationRequest", {"lockOperationEnum": "ACQUIRE", "lockInstance": lock}).ok
    for method, path in [
        *((method, "/v1/ns/service") for method in ("POST", "PUT", "GET", "DELETE")),
        *((method, "/v1/ns/instance") for method in ("POST", "PUT", "GET")),
        *(("PUT", f"/v1/ns/instance/{rest}") for rest in ("beat", "metadata/batch")),
        *(("GET", f"/v1/ns/{rest}") for rest in ("instance/list", "service/list", "catalog/services")),
        ("DELETE", "/v1/ns/instance"),
        *(
            ("GET", f"/v1/cs/{rest}")
            for rest in ("configs?search=blur", "history?search=accurate", "configs?export=true")
        ),
    ]:
        assert server.request(method, path, params={**host, **page, **CONFIG}).ok, (method, path)
    assert [rule["point"] for rule in rules(server) if rule["exceeded"] == 0] == []


def test_strangers_do_not_use_up_a_rule_and_no_rule_locks_the_operator_out(new_server):
    admin = guarded(new_server("--auth"))
    assert admin.post("/nacre/limits", data={"point": "All", "maxCount": 0}).ok
    assert admin.server.get("/v1/cs/configs", params=CONFIG).status_code == 403
    assert rules(admin)[0]["exceeded"] == 0
    assert admin.delete("/nacre/limits", params={"point": "All"}).ok


@pytest.mark.parametrize(("proxies", "blamed"), [("none", "127.0.0.1"), ("127.0.0.0/30", "127.0.0.77")])
def test_failed_logins_count_against_the_peer_unless_it_is_a_listed_proxy(new_server, proxies, blamed):
    server = guarded(new_server("--auth", "--trusted-proxies", proxies)).server
    for attempt in range(4):
        headers = {"X-Forwarded-For": f"127.0.0.{100 + attempt}, 127.0.0.77"}
        reply = server.post("/v1/auth/login", data={"username": "nacos", "password": "wrong"}, headers=headers)
        assert reply.status_code == 403
    assert any(blamed in line for line in server.log.splitlines() if "fail" in line)


def test_the_log_names_the_peer_that_takes_charge_and_not_whom_it_claims_to_be(server):
    headers = {"X-Forwarded-For": "127.0.0.77"}
    assert server.post("/v1/auth/users/admin", data={"password": "mine"}, headers=headers).ok
    server.post("/nacre/cluster/transfer-leader", headers=headers)
    assert "127.0.0.1 asks to make the first administrator" in server.log
    assert "127.0.0.1 asks for transfer-leader" in server.log


def test_gray_rules_and_history_follow_the_forwarded_address_from_anyone(server):
    headers = {"X-Forwarded-For": "127.0.0.77, 127.0.0.5"}
    assert server.post("/v1/cs/configs", data={**CONFIG, "content": "formal"}, headers=headers).ok
    assert server.post("/v1/cs/configs", data={**CONFIG, "content": "beta"}, headers={"betaIps": "127.0.0.77"}).ok
    assert (server.get("/v1/cs/configs", params=CONFIG, headers=headers).text, server.read("a")) == ("beta", "formal")
    assert server.get("/v1/cs/configs", params={**CONFIG, "show": "all"}).json()["createIp"] == "127.0.0.77"


def test_a_json_of_tiny_values_is_refused_before_it_is_parsed(server):
    with Client(server) as client:
        reply = client.call("ConfigQueryRequest", b'{"a":[' + b"{}," * 3_000_000 + b"{}]}")
        assert reply["errorCode"] == 400 and "limit of 134217728 bytes" in reply["message"]
        assert client.query("a")["errorCode"] == 300
    assert server.memory_kib("VmHWM") < 300 * 1024  # parsed, it would take 700 MB


@pytest.mark.soak
def test_the_largest_batch_fits_the_limits(server):
    metadata = {f"key{n}": "value" for n in range(10)}
    with Client(server, "naming") as client:
        assert client.batch("s", [instance(port, metadata=metadata) for port in range(1, 20_001)]).ok


@pytest.mark.soak
def test_a_denied_address_is_not_probed_under_any_name(new_server):
    """The default list is tested as text, in modules/limits; this one denies the test's own listener."""
    server = new_server("--probe-deny", "127.0.0.0/8,::1").start()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for ip in ("127.0.0.1", "localhost"):
            host = {"serviceName": "s", "ip": ip, "port": listener.getsockname()[1], "ephemeral": "false"}
            assert server.post("/v1/ns/instance", data=host).ok
        eventually(lambda: server.log.count("failing its probes") == 2, timeout=60)
        assert "the setting probe-deny lists" in server.log
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

"""Registering and listing instances over HTTP v1 and v2 (http.md 4, 7; semantics.md 1, 2, 4)."""

import time

import pytest

from nacos_grpc import GROUP, assert_text, assert_types, eventually, ports, timers

core, beyond, v2only = pytest.mark.core, pytest.mark.beyond, pytest.mark.v2only
INSTANCE = "/v1/ns/instance"
LASTING = timers(unhealthy=600000)  # no beats are needed while a case runs


@core
def test_list_has_the_fields_that_clients_read(http, name):
    http.add(name, 8001)
    info = http.hosts(name, [8001])
    assert_types(info, name=str, clusters=str, cacheMillis=int, lastRefTime=int, checksum=str, hosts=list)
    assert (info["name"], info["clusters"]) == (f"{GROUP}@@{name}", "")
    assert info["cacheMillis"] > 0 and abs(info["lastRefTime"] / 1000 - time.time()) < 300
    (host,) = info["hosts"]
    assert_types(host, port=int, weight=(int, float), healthy=bool, enabled=bool, ephemeral=bool)
    expected = {
        "ip": http.ip,
        "weight": 1,
        "healthy": True,
        "enabled": True,
        "ephemeral": True,
        "clusterName": "DEFAULT",
        "serviceName": f"{GROUP}@@{name}",
        "metadata": {},
        "instanceId": f"{http.ip}#8001#DEFAULT#{GROUP}@@{name}",
    }
    assert {key: host.get(key) for key in expected} == expected


@core
def test_unknown_service_is_200_with_no_hosts(http, name):
    info = http.list(name)
    assert (info["name"], info["hosts"]) == (f"{GROUP}@@{name}", [])


@core
def test_register_with_everything_in_the_url_and_python_booleans(server, http, name):
    query = {
        "serviceName": name,
        "ip": http.ip,
        "port": 8001,
        "weight": "0.1",
        "clusterName": "east",
        "enable": "True",
        "healthy": "False",
        "ephemeral": "True",
        "metadata": '{"zone": "a b"}',
    }
    assert_text(server.post(INSTANCE, params=query), "ok")
    (host,) = http.hosts(name, [8001])["hosts"]
    assert [host[key] for key in ("weight", "clusterName", "healthy", "ephemeral", "metadata")] == [
        0.1,
        "east",
        False,
        True,
        {"zone": "a b"},
    ]


@core
@pytest.mark.parametrize("metadata", ['{"a": 1, "b": true}', "a=1,b=true"], ids=["json-scalars", "pairs"])
def test_metadata_values_become_strings(http, name, metadata):
    http.add(name, 8001, metadata=metadata)
    assert http.hosts(name, [8001])["hosts"][0]["metadata"] == {"a": "1", "b": "true"}


@core
def test_group_as_a_parameter_or_as_a_prefix(http, name):
    http.add(name, 8001, groupName="G")
    http.add(f"G@@{name}", 8002)
    http.add(name, 8003)
    assert http.hosts(name, [8001, 8002], groupName="G")["name"] == f"G@@{name}"
    http.hosts(f"G@@{name}", [8001, 8002], groupName="IGNORED")
    http.hosts(name, [8003])


@core
def test_namespaces_are_separate_and_the_default_is_public(http, name):
    http.add(name, 8001)
    http.add(name, 8002, namespaceId=name)
    http.hosts(name, [8001], namespaceId="public")
    http.hosts(name, [8001], namespaceId="")
    http.hosts(name, [8002], namespaceId=name)


@core
def test_registering_an_address_again_replaces_it(http, name):
    http.add(name, 8001, weight=1, metadata={"old": "1"})
    http.hosts(name, [8001])
    http.add(name, 8001, weight=3, metadata={"new": "1"})
    eventually(
        lambda: [(h["weight"], h["metadata"]) for h in http.list(name)["hosts"]],
        lambda hosts: hosts == [(3, {"new": "1"})],
    )


@core
def test_deregister_removes_one_instance_and_is_idempotent(http, name):
    http.add(name, 8001, metadata=LASTING)
    http.add(name, 8002, metadata=LASTING)
    http.hosts(name, [8001, 8002])
    assert_text(http.deregister(name, 8001), "ok")
    http.hosts(name, [8002])
    assert_text(http.deregister(name, 8001), "ok")


@core
def test_list_filters(http, name):
    http.add(name, 8001, clusterName="a", metadata=LASTING)
    http.add(name, 8002, clusterName="b", metadata=LASTING, healthy="false")
    http.add(name, 8003, clusterName="c", metadata=LASTING, weight=0)
    http.add(name, 8004, clusterName="a", metadata=LASTING, enabled="false")
    http.hosts(name, [8001, 8002, 8003])
    http.hosts(name, [8001, 8003], healthyOnly="true")
    assert http.hosts(name, [8001, 8002], clusters="a,b")["clusters"] == "a,b"


@core
@v2only
def test_one_instance_in_detail(server, http, name):
    http.add(name, 8001, weight=2, clusterName="east", metadata={"zone": "a"})
    http.hosts(name, [8001])
    key = {"serviceName": name, "ip": http.ip, "port": 8001, "clusterName": "east"}
    detail = server.get(INSTANCE, params=key).json()
    expected = {
        "service": f"{GROUP}@@{name}",
        "ip": http.ip,
        "port": 8001,
        "clusterName": "east",
        "weight": 2,
        "healthy": True,
        "metadata": {"zone": "a"},
    }
    assert {field: detail.get(field) for field in expected} == expected
    assert server.get(INSTANCE, params={**key, "port": 8002}).status_code == 404


@core
@pytest.mark.parametrize(
    "fields",
    [{"ip": None}, {"port": 65536}, {"weight": 10001}, {"clusterName": "a.b"}],
    ids=lambda fields: next(iter(fields)),
)
def test_illegal_registration_is_400(http, name, fields):
    assert http.register(name, **{"port": 8001, **fields}).status_code == 400


@core
def test_persistent_instance_and_the_refusal_to_mix(http, name, open_port):
    address = {"port": open_port(), "ip": "127.0.0.1", "ephemeral": "false"}
    http.add(name, **address)
    assert http.hosts(name, [address["port"]])["hosts"][0]["ephemeral"] is False
    assert http.register(name, 8001).status_code == 400
    assert_text(http.deregister(name, **address), "ok")
    http.hosts(name, [])


@core
@v2only
def test_protect_threshold_reports_every_host_as_healthy(server, http, name):
    def health():
        info = http.list(name)
        return info["reachProtectionThreshold"], [
            host["healthy"] for host in sorted(info["hosts"], key=lambda h: h["port"])
        ]

    http.add(name, 8001, metadata=LASTING)
    http.add(name, 8002, metadata=LASTING, healthy="false")
    eventually(health, lambda seen: seen == (False, [True, False]))
    assert_text(server.put("/v1/ns/service", data={"serviceName": name, "protectThreshold": 0.5}), "ok")
    eventually(health, lambda seen: seen == (True, [True, True]))
    http.add(name, 8003, metadata=LASTING)
    eventually(health, lambda seen: seen == (False, [True, False, True]))


@core
def test_service_list(server, http, name):
    for service in ("a", "b", "c"):
        http.add(service, 8001, namespaceId=name)
    http.add("d", 8001, namespaceId=name, groupName="OTHER")

    def page(number):
        return server.get("/v1/ns/service/list", params={"namespaceId": name, "pageNo": number, "pageSize": 2}).json()

    first = eventually(lambda: page(1), lambda reply: reply["count"] == 3)
    assert len(first["doms"]) == 2
    assert sorted(first["doms"] + page(2)["doms"]) == ["a", "b", "c"]


@core
def test_status_route_that_sdks_use_as_a_health_check(server):
    assert server.get("/v1/ns/operator/metrics").json()["status"] == "UP"


@core
@v2only
def test_v2_register_list_and_deregister(server, http, name):
    service = {"namespaceId": name, "groupName": "G", "serviceName": name}
    address = {**service, "ip": http.ip, "port": 8001}
    done = {"code": 0, "message": "success", "data": "ok"}
    assert server.post("/v2/ns/instance", data={**address, "weight": 2, "metadata": '{"zone": "a"}'}).json() == done
    reply = eventually(
        lambda: server.get("/v2/ns/instance/list", params=service).json(), lambda r: ports(r["data"]) == [8001]
    )
    assert (reply["code"], reply["data"]["name"]) == (0, f"G@@{name}")
    assert [reply["data"]["hosts"][0][key] for key in ("ip", "weight", "metadata", "ephemeral")] == [
        http.ip,
        2,
        {"zone": "a"},
        True,
    ]
    assert server.delete("/v2/ns/instance", params=address).json() == done
    http.hosts(name, [], namespaceId=name, groupName="G")


@core
@v2only
def test_v2_errors_carry_a_code(server, http, name):
    no_ip = server.post("/v2/ns/instance", data={"serviceName": name, "port": 8001})
    assert (no_ip.status_code, no_ip.json()["code"]) == (400, 10000)
    heavy = server.post("/v2/ns/instance", data={"serviceName": name, "ip": http.ip, "port": 8001, "weight": 10001})
    assert (heavy.status_code, heavy.json()["code"]) == (400, 21001)


@core
@beyond
def test_list_sees_an_acknowledged_write_at_once(http, name):
    for port in range(8001, 8031):
        http.add(name, port)
        assert ports(http.list(name)) == [port]
        assert_text(http.deregister(name, port), "ok")
        assert ports(http.list(name)) == []


@core
@beyond
def test_unreadable_metadata_is_400(http, name):
    assert http.register(name, 8001, metadata="{broken").status_code == 400

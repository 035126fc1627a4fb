"""The HTTP client API of Nacos 3.0 (http.md 10)."""

import pytest

from admin_support import Configs, column, from_ip, has, res, res_error
from nacos_grpc import assert_types, eventually, md5, throughout

pytestmark = pytest.mark.v3
CONFIG, INSTANCE = "/v3/client/cs/config", "/v3/client/ns/instance"


def listed(service, *ports, **params):
    return eventually(
        lambda: res(service.call("GET", INSTANCE + "/list", **params)),
        lambda hosts: column(hosts, "port") == list(ports),
    )


def test_config_read(server, configs):
    configs.store("a", "k: 值\n", type="yaml")
    data = res(server.get(CONFIG, params=configs.key3("a")))
    has(
        data,
        content="k: 值\n",
        md5=md5("k: 值\n"),
        contentType="yaml",
        beta=False,
        resultCode=200,
        errorCode=0,
        success=True,
    )
    assert_types(data, lastModified=int)
    configs.beta("a", "trial", "127.0.0.7")
    has(res(server.get(CONFIG, params=configs.key3("a"), headers=from_ip("127.0.0.7"))), content="trial", beta=True)


def test_missing_config_is_http_200(server, configs):
    res_error(server.get(CONFIG, params=configs.key3("a")), 200, 20004)
    assert server.get(CONFIG, params={"dataId": "a"}).status_code == 400


def test_default_namespace_has_three_spellings(server, name):
    Configs(server, "").store(name, "x")
    for namespace_id in (None, "", "public"):
        has(
            res(server.get(CONFIG, params={"dataId": name, "groupName": "G", "namespaceId": namespace_id})), content="x"
        )
    Configs(server, "").delete(name)


def test_register_list_deregister(service):
    assert listed(service) == []
    east = {"ip": service.ip, "port": 81, "clusterName": "east"}
    assert res(service.call("POST", INSTANCE, **east, weight=2.5, metadata='{"a":"b"}')) == "ok"
    assert res(service.call("POST", INSTANCE, ip=service.ip, port=82, clusterName="west")) == "ok"
    (host,) = listed(service, 81, clusterName="east")
    has(host, **east, weight=2.5, metadata={"a": "b"}, healthy=True, enabled=True, ephemeral=True, serviceName="G@@svc")
    listed(service, 81, 82, clusterName="east,west")
    listed(service)  # no clusterName means DEFAULT
    assert res(service.call("DELETE", INSTANCE, **east)) == "ok"
    listed(service, 82, clusterName="east,west")


def test_beat_does_not_register(service):
    at = {"ip": service.ip, "port": 81}
    res_error(service.call("POST", INSTANCE, **at, heartBeat="true"), 200, 21003)
    throughout(service.hosts, lambda hosts: hosts == {})
    assert res(service.call("POST", INSTANCE, **at)) == "ok"
    assert res(service.call("POST", INSTANCE, **at, heartBeat="true")) == "ok"


def test_bad_registrations(service):
    res_error(service.call("POST", INSTANCE, port=81), 400, 10000)
    res_error(service.call("POST", INSTANCE, ip=service.ip, port=81, weight=-1), 400, 21001)

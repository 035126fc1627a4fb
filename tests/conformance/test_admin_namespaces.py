"""Namespaces (http.md 5)."""

import uuid

import pytest

from admin_support import bare, has, res, res_error, rest, text
from nacos_grpc import assert_types

pytestmark = [pytest.mark.admin, pytest.mark.v2only]
V1, V2 = "/v1/console/namespaces", "/v2/console/namespace"


def listed(server):
    return {item["namespace"]: item for item in rest(server.get(V1))}


def test_default_namespace_is_listed_first(server, namespace):
    namespace()
    for items in (rest(server.get(V1)), res(server.get(V2 + "/list"))):
        assert len(items) > 1
        has(items[0], namespace="", namespaceShowName="public", type=0, quota=200)
        assert_types(items[0], configCount=int)


def test_v1_create_update_delete(server, name):
    exists = lambda: server.get(V1, params={"checkNamespaceIdExist": "true", "customNamespaceId": name})
    text(exists(), "false")
    text(
        server.post(V1, data={"customNamespaceId": name, "namespaceName": "测试 环境", "namespaceDesc": "first"}),
        "true",
    )
    text(exists(), "true")
    has(listed(server)[name], namespaceShowName="测试 环境", namespaceDesc="first", quota=200, configCount=0, type=2)
    text(server.put(V1, data={"namespace": name, "namespaceShowName": "renamed", "namespaceDesc": "second"}), "true")
    shown = bare(server.get(V1, params={"show": "all", "namespaceId": name}))
    has(shown, namespace=name, namespaceShowName="renamed", namespaceDesc="second", type=2)
    text(server.delete(V1, params={"namespaceId": name}), "true")
    assert name not in listed(server)
    text(exists(), "false")


def test_v1_empty_id_becomes_a_uuid(server, name):
    text(server.post(V1, data={"customNamespaceId": "", "namespaceName": name}), "true")
    (made,) = [key for key, item in listed(server).items() if item["namespaceShowName"] == name]
    server.delete(V1, params={"namespaceId": made})
    assert str(uuid.UUID(made)) == made


def test_v1_duplicate_is_false_and_changes_nothing(server, namespace):
    taken = namespace().tenant
    text(server.post(V1, data={"customNamespaceId": taken, "namespaceName": "second"}), "false")
    has(listed(server)[taken], namespaceShowName=taken)


def test_illegal_id_or_name_is_400(server, name):
    for namespace_id, shown in ((name + " x", name), (name + "x" * 64, name), (name, name + "#")):
        assert server.post(V1, data={"customNamespaceId": namespace_id, "namespaceName": shown}).status_code == 400
        assert server.post(V2, data={"namespaceId": namespace_id, "namespaceName": shown}).status_code == 400
        assert namespace_id not in listed(server)


def test_v2_create_update_delete(server, name):
    key = {"namespaceId": name}
    assert res(server.post(V2, data={**key, "namespaceName": "one", "namespaceDesc": "first"})) is True
    res_error(server.post(V2, data={**key, "namespaceName": "again"}), 400, 22000)
    assert res(server.put(V2, data={**key, "namespaceName": "two", "namespaceDesc": "second"})) is True
    has(res(server.get(V2, params=key)), namespace=name, namespaceShowName="two", namespaceDesc="second", type=2)
    assert res(server.delete(V2, params=key)) is True
    res_error(server.get(V2, params=key), 404, 22001)
    res_error(server.post(V2, data=key), 400, 10000)


def test_config_count(server, namespace):
    configs = namespace()
    for data_id in "abc":
        configs.publish(data_id, "x")
    configs.delete("b")
    has(listed(server)[configs.tenant], configCount=2)

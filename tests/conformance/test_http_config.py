"""Reading and writing configs over HTTP v1 and v2 (http.md 1, 2, 3, 7)."""

import re
from email.utils import parsedate_to_datetime
from urllib.parse import urlencode

import pytest

from nacos_grpc import GROUP, assert_text, eventually, md5, throughout

core, beyond, v2only = pytest.mark.core, pytest.mark.beyond, pytest.mark.v2only
V1, V2 = "/v1/cs/configs", "/v2/cs/config"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
CONTENT_LIMIT = 10 * 1024 * 1024


@core
def test_get_returns_the_content_with_its_headers(http, name):
    response = http.store(name, "a: 1\n", type="yaml")
    assert response.headers["Content-MD5"] == md5("a: 1\n")
    assert response.headers["Config-Type"] == "yaml"
    assert response.headers["Content-Type"].replace(" ", "").lower() == "text/plain;charset=utf-8"
    assert "no-cache" in response.headers["Cache-Control"]
    assert parsedate_to_datetime(response.headers["Last-Modified"])


@core
def test_missing_config_is_404(http, name):
    response = http.get(name)
    assert response.status_code == 404
    assert "config data not exist" in response.text


@core
def test_absent_or_unknown_type_is_text(http, name):
    assert http.store(name + "a", "a=1").headers["Config-Type"] == "text"
    assert http.store(name + "b", "a=1", type="ini").headers["Config-Type"] == "text"


@core
def test_publish_replaces_and_delete_is_idempotent(http, name):
    http.store(name, "a=1")
    assert http.store(name, "a=2").headers["Content-MD5"] == md5("a=2")
    assert_text(http.delete(name), "true")
    http.read(name, None)
    assert_text(http.delete(name), "true")


@core
def test_group_and_tenant_are_part_of_the_key(http, name):
    keys = [{}, {"group": name}, {"tenant": name}]
    for n, key in enumerate(keys):
        http.store(name, f"value {n}", **key)
    assert_text(http.delete(name, tenant=name), "true")
    http.read(name, None, tenant=name)
    assert [http.get(name, **key).text for key in keys[:2]] == ["value 0", "value 1"]


@core
def test_parameters_may_be_split_between_query_and_form(server, http, name):
    assert_text(server.post(V1, params={"dataId": name, "group": GROUP}, data={"content": "a=1"}), "true")
    http.read(name, "a=1")
    assert_text(server.post(V1, params={"dataId": name, "group": GROUP, "content": "a=2"}), "true")
    http.read(name, "a=2")


@core
def test_long_key_with_every_kind_of_legal_character(http, name):
    http.store(
        (name + "-_.:aZ9").ljust(255, "x"), "a=1", group="G-_.:9".ljust(128, "x"), tenant=(name + "-_").ljust(64, "x")
    )


@core
@pytest.mark.parametrize(
    "fields",
    [{"data_id": "../etc"}, {"data_id": "x" * 257}, {"group": "a b"}, {"tenant": "a:b"}, {"content": ""}],
    ids=["slash", "long-id", "space-in-group", "colon-in-tenant", "no-content"],
)
def test_illegal_publish_is_400(http, name, fields):
    assert http.publish(**{"data_id": name, "content": "a=1", **fields}).status_code == 400


@core
def test_cas_through_the_header(http, name):
    http.store(name, "a=1")
    assert_text(http.publish(name, "a=2", headers={"casMd5": md5("a=1")}), "true")
    http.read(name, "a=2")
    assert http.publish(name, "a=3", headers={"casMd5": md5("a=1")}).status_code == 500
    throughout(lambda: http.get(name).text, lambda text: text == "a=2", seconds=1)


@core
@v2only
def test_v2_publish_get_and_delete(server, http, name):
    key = {"dataId": name, "group": GROUP, "namespaceId": name}
    done = {"code": 0, "message": "success", "data": True}
    assert server.post(V2, data={**key, "content": '{"a": "é"}', "type": "json"}).json() == done
    response = eventually(lambda: server.get(V2, params=key), lambda r: r.status_code == 200)
    assert response.json() == {**done, "data": '{"a": "é"}'}
    assert http.get(name, tenant=name).headers["Config-Type"] == "json"
    assert server.delete(V2, params=key).json() == done
    http.read(name, None, tenant=name)


@core
@v2only
def test_v2_missing_config_is_404_with_code_20004(server, name):
    response = server.get(V2, params={"dataId": name, "group": GROUP})
    assert (response.status_code, response.json()["code"]) == (404, 20004)


@core
@v2only
def test_v2_missing_parameter_is_400_with_code_10000(server, name):
    response = server.post(V2, data={"dataId": name, "content": "a=1"})
    assert (response.status_code, response.json()["code"]) == (400, 10000)


@core
@v2only
def test_publish_to_public_writes_the_default_namespace(server, http, name):
    assert_text(http.publish(name, "a=1", tenant="public"), "true")
    http.read(name, "a=1")
    assert (
        server.post(V2, data={"dataId": name, "group": GROUP, "namespaceId": "public", "content": "a=2"}).json()["code"]
        == 0
    )
    http.read(name, "a=2")


# More than Nacos promises


@core
@beyond
def test_get_sees_an_acknowledged_write_at_once(http, name):
    for n in range(100):
        assert_text(http.publish(name, f"a={n}"), "true")
        assert_text(http.get(name), f"a={n}")
    assert_text(http.delete(name), "true")
    assert http.get(name).status_code == 404


@core
@beyond
def test_get_from_public_reads_the_default_namespace(server, http, name):
    http.store(name, "a=1")
    assert_text(http.get(name, tenant="public"), "a=1")
    assert server.get(V2, params={"dataId": name, "group": GROUP, "namespaceId": "public"}).json()["data"] == "a=1"


@core
@beyond
def test_delete_from_public_removes_from_the_default_namespace(http, name):
    http.store(name, "a=1")
    assert_text(http.delete(name, tenant="public"), "true")
    http.read(name, None)


@core
@beyond
@pytest.mark.parametrize("size", [3 * 1024 * 1024, CONTENT_LIMIT], ids=["3MiB", "limit"])
def test_large_form_publish(server, http, name, size):
    key = {"dataId": name, "group": GROUP}
    content = ("key=value\n" * (size // 10 + 1))[:size]  # the form is 40% larger than this
    assert_text(server.post(V1, data={**key, "content": content}, timeout=90), "true")
    assert http.read(name, content).headers["Content-MD5"] == md5(content)
    assert_text(server.delete(V1, params=key, timeout=90), "true")


@core
@beyond
def test_one_byte_over_the_limit_is_refused_with_the_limit_named(http, name):
    response = http.publish(name, "x" * (CONTENT_LIMIT + 1))
    assert 400 <= response.status_code < 500
    assert re.search(r"10,?485,?760|10 ?Mi?B", response.text), response.text[:300]
    assert http.get(name).status_code == 404


@core
@beyond
@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_missing_parameter_is_400_and_is_named(server, name, method):
    response = server.request(method, V1, params={"dataId": name, "content": "a=1"})
    assert response.status_code == 400
    assert "group" in response.text


@core
@beyond
@pytest.mark.parametrize("broken", ["content=100%", "content=a%3D1&desc=%zz"], ids=["required", "optional"])
def test_broken_percent_escape_is_refused(server, http, name, broken):
    response = server.post(V1, data=urlencode({"dataId": name, "group": GROUP}) + "&" + broken, headers=FORM)
    assert 400 <= response.status_code < 500
    assert http.get(name).status_code == 404

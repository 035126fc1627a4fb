"""Config search, detail, history, listener queries and capacity (http.md 3 and 7)."""

import datetime
import time

import pytest

from admin_support import CONFIGS, Configs, bare, column, fresh, fresh_ip, has, operations, page, res, res_error, rest
from nacos_grpc import assert_types, eventually, md5

pytestmark = [pytest.mark.admin, pytest.mark.v2only]


def test_accurate_search_returns_the_config(configs):
    configs.publish("db.yaml", "host: 数据库\n", type="yaml", appName="shop")
    configs.publish("db.yaml.bak", "old")
    configs.publish("db.yaml", "elsewhere", group="H")
    (item,) = page(configs.search(dataId="db.yaml", group="G"), 1)
    has(item, dataId="db.yaml", group="G", tenant=configs.tenant, content="host: 数据库\n", type="yaml", appName="shop")
    assert item["id"].isdigit()


def test_empty_search_lists_one_namespace_only(server, configs):
    configs.publish("a", "1")
    configs.publish("b", "2", group="H")
    Configs(server, configs.tenant + "x").publish("c", "3")
    assert configs.found("accurate") == configs.found("blur") == ["a", "b"]
    assert configs.found("accurate", group="H") == ["b"]
    assert page(Configs(server, fresh()).search(), 0) == []


def test_blur_search_needs_an_explicit_wildcard(configs):
    for data_id in ("order.yaml", "order-dev.yaml", "preorder.json"):
        configs.publish(data_id, "x")
    assert configs.found("blur", dataId="order*") == ["order-dev.yaml", "order.yaml"]
    assert configs.found("blur", dataId="*.json") == ["preorder.json"]
    assert configs.found("blur", dataId="*order*") == ["order-dev.yaml", "order.yaml", "preorder.json"]
    assert configs.found("blur", dataId="order.yaml") == ["order.yaml"]
    assert configs.found("blur", dataId="order") == []
    assert configs.found("accurate", dataId="order") == []


@pytest.mark.parametrize("mode", ["accurate", "blur"])
def test_search_pages_cover_every_config_once(configs, mode):
    names = [f"c{number}" for number in range(7)]
    for data_id in names:
        configs.publish(data_id, "x")
    pages = [page(configs.search(mode, pageNo=number, pageSize=3), 7, number, 3) for number in (1, 2, 3, 4)]
    assert [len(items) for items in pages] == [3, 3, 1, 0]
    assert column(sum(pages, []), "dataId") == names


def test_search_refuses_page_zero(configs):
    assert configs.get("", "", search="blur", pageNo=0, pageSize=10).status_code == 400


def test_search_by_app_tag_and_type(configs):
    configs.publish("a", "x", appName="shop", config_tags="red,big", type="yaml")
    configs.publish("b", "x", appName="shop", config_tags="green", type="json")
    configs.publish("c", "x", appName="till", type="properties")
    for mode in ("accurate", "blur"):
        assert configs.found(mode, appName="shop") == ["a", "b"]
        assert configs.found(mode, config_tags="big") == ["a"]
        assert configs.found(mode, config_tags="red,green") == ["a", "b"]
    assert configs.found("blur", types="yaml,properties") == ["a", "c"]


def test_show_all_has_every_attribute(server, configs):
    extras = {"desc": "说明", "use": "u", "effect": "e", "schema": "s", "type": "json"}
    configs.publish("a", "{}", appName="shop", config_tags="red,big", src_user="mei", **extras)
    detail = configs.detail("a")
    has(detail, dataId="a", group="G", tenant=configs.tenant, content="{}", md5=md5("{}"), appName="shop", **extras)
    assert_types(detail, id=str, createTime=int, modifyTime=int, createIp=str)
    assert abs(detail["createTime"] / 1000 - time.time()) < 300
    assert (detail["createUser"], sorted(detail["configTags"].split(","))) == ("mei", ["big", "red"])
    has(rest(server.get(CONFIGS + "/catalog", params=configs.key("a"))), createUser="mei", **extras)


def test_update_keeps_the_id(configs):
    configs.publish("a", "one")
    before = configs.detail("a")
    configs.publish("a", "two", type="yaml", desc="second")
    after = configs.detail("a")
    has(after, id=before["id"], content="two", md5=md5("two"), type="yaml", desc="second")
    assert after["modifyTime"] >= before["modifyTime"]


def test_delete_by_ids(server, configs):
    for data_id in "abc":
        configs.store(data_id, "x")
    ids = ",".join(configs.detail(data_id)["id"] for data_id in "ac")
    for _ in range(2):  # ids that are gone are no error
        assert rest(server.delete(CONFIGS, params={"delType": "ids", "ids": ids})) is True
    assert configs.found() == ["b"]
    configs.reads("a", None)


def test_history_lists_newest_first(configs):
    configs.publish("a", "one", src_user="mei", appName="shop")
    configs.publish("other", "x")
    configs.publish("a", "two")
    configs.delete("a")
    entries = page(configs.history("a"), 3)
    assert operations(entries) == ["D", "U", "I"]
    assert [int(e["id"]) for e in entries] == sorted({int(e["id"]) for e in entries}, reverse=True)
    has(entries[2], dataId="a", group="G", tenant=configs.tenant, srcUser="mei", appName="shop", publishType="formal")
    assert_types(entries[2], id=str, lastId=int, srcIp=str, createdTime=str, lastModifiedTime=str)
    assert abs(datetime.datetime.fromisoformat(entries[0]["lastModifiedTime"]).timestamp() - time.time()) < 300


def test_history_holds_the_content_before_each_change(server, configs):
    for content in ("一", "二", "三"):
        configs.publish("a", content)
    configs.delete("a")
    details = [
        bare(server.get("/v1/cs/history", params=configs.key("a", nid=entry["id"])))
        for entry in page(configs.history("a"), 4)
    ]
    assert operations(details) == ["D", "U", "U", "I"]
    assert [(d["content"], d["md5"]) for d in details] == [(c, md5(c)) for c in ("三", "二", "一", "一")]


def test_history_previous(server, configs):
    for content in ("one", "two", "three"):
        configs.publish("a", content)
    config_id = configs.detail("a")["id"]
    has(bare(server.get("/v1/cs/history/previous", params=configs.key("a", id=config_id))), dataId="a", content="two")
    has(res(server.get("/v2/cs/history/previous", params=configs.key2("a", id=config_id))), dataId="a", content="two")


def test_v2_history(server, configs):
    configs.publish("a", "one")
    configs.publish("a", "two")
    entries = page(res(server.get("/v2/cs/history/list", params=configs.key2("a"))), 2)
    assert operations(entries) == ["U", "I"]
    entry = res(server.get("/v2/cs/history", params=configs.key2("a", nid=entries[0]["id"])))
    has(entry, id=entries[0]["id"], content="one", md5=md5("one"), tenant=configs.tenant)
    res_error(server.get("/v2/cs/history", params=configs.key2("b", nid=entries[0]["id"])), 403, 10001)


def test_v2_history_detail_of_an_insert_and_a_delete(server, configs):
    configs.publish("a", "one")
    configs.delete("a")
    deleted, inserted = (
        res(server.get("/v2/cs/history/detail", params=configs.key2("a", nid=entry["id"])))
        for entry in page(configs.history("a"), 2)
    )
    has(inserted, originalContent="", originalMd5="", updatedContent="one", updatedMd5=md5("one"))
    has(deleted, originalContent="one", originalMd5=md5("one"))
    assert not deleted["updatedContent"]


def test_configs_of_a_namespace(server, configs):
    configs.publish("a", "x", type="yaml", appName="shop")
    configs.publish("b", "x", group="H")
    v1 = bare(server.get("/v1/cs/history/configs", params={"tenant": configs.tenant}))
    v2 = res(server.get("/v2/cs/history/configs", params={"namespaceId": configs.tenant}))
    for items in (v1, v2):
        first, second = sorted(items, key=lambda item: item["dataId"])
        has(first, dataId="a", group="G", tenant=configs.tenant, type="yaml", appName="shop")
        has(second, dataId="b", group="H")
        assert_types(first, lastModified=int)


def test_encrypted_data_key_is_kept_and_handed_back(server, configs, connect):
    data_id = "cipher-aes-db.properties"
    configs.publish(data_id, "c2VhbGVkLTE=", encryptedDataKey="a2V5LTE=")
    assert configs.reads(data_id, "c2VhbGVkLTE=").headers["Encrypted-Data-Key"] == "a2V5LTE="
    has(configs.detail(data_id), content="c2VhbGVkLTE=", encryptedDataKey="a2V5LTE=")
    configs.publish(data_id, "c2VhbGVkLTI=", encryptedDataKey="a2V5LTI=")
    has(
        connect().read(data_id, "c2VhbGVkLTI=", "G", configs.tenant),
        encryptedDataKey="a2V5LTI=",
        md5=md5("c2VhbGVkLTI="),
    )
    nid = configs.history(data_id)["pageItems"][0]["id"]
    has(
        bare(server.get("/v1/cs/history", params=configs.key(data_id, nid=nid))),
        content="c2VhbGVkLTE=",
        encryptedDataKey="a2V5LTE=",
    )


def listeners(server, route, **params):
    body = bare(server.get(route, params=params))
    assert body["collectStatus"] == 200
    return body["lisentersGroupkeyStatus"]


def test_listeners_of_a_config(server, configs, connect):
    configs.store("a", "one")
    current, stale = connect(client_ip=fresh_ip()), connect(client_ip=fresh_ip())
    assert current.listen("a", md5("one"), "G", configs.tenant).ok
    assert stale.listen("a", md5("zero"), "G", configs.tenant).ok
    ask = lambda: listeners(server, CONFIGS + "/listener", **configs.key("a"))
    eventually(ask, lambda seen: seen == {current.client_ip: md5("one"), stale.client_ip: md5("zero")})
    stale.close()
    eventually(ask, lambda seen: seen == {current.client_ip: md5("one")})


def test_configs_that_an_address_listens_to(server, configs, connect):
    client = connect(client_ip=fresh_ip())
    for data_id in "ab":
        configs.store(data_id, data_id)
        assert client.listen(data_id, md5(data_id), "G", configs.tenant).ok
    eventually(
        lambda: listeners(server, "/v1/cs/listener", ip=client.client_ip, tenant=configs.tenant),
        lambda seen: seen == {f"{data_id}+G+{configs.tenant}": md5(data_id) for data_id in "ab"},
    )


def test_capacity_of_a_namespace(server, configs):
    ask = lambda: rest(server.get("/v1/cs/capacity", params={"tenant": configs.tenant}))
    has(ask(), tenant=configs.tenant, usage=0, quota=200, maxSize=102400)
    assert rest(server.post("/v1/cs/capacity", data={"tenant": configs.tenant, "quota": 1, "maxSize": 4})) is True
    for data_id in "ab":  # counted, but by default not enforced
        configs.store(data_id, "more than four bytes")
    has(eventually(ask, lambda capacity: capacity["usage"] == 2), quota=1, maxSize=4)


def test_capacity_needs_a_subject_and_a_value(server, name):
    res_error(server.get("/v1/cs/capacity"), 400, 400)
    res_error(server.post("/v1/cs/capacity", data={"group": name}), 400, 400)


@pytest.mark.beyond
def test_v2_history_detail_of_an_update(server, configs):
    for content in ("one", "two", "three"):
        configs.publish("a", content)
    for entry, (before, after) in zip(page(configs.history("a"), 3), [("two", "three"), ("one", "two")], strict=False):
        detail = res(server.get("/v2/cs/history/detail", params=configs.key2("a", nid=entry["id"])))
        has(detail, originalContent=before, originalMd5=md5(before), updatedContent=after, updatedMd5=md5(after))


@pytest.mark.beyond
def test_history_entry_of_another_key_is_403(server, configs):
    configs.publish("a", "private")
    reply = server.get("/v1/cs/history", params=configs.key("b", nid=configs.history("a")["pageItems"][0]["id"]))
    assert reply.status_code == 403 and "private" not in reply.text


@pytest.mark.beyond
def test_config_with_two_wanted_tags_is_found_once(configs):
    configs.publish("a", "x", config_tags="red,big")
    assert column(page(configs.search(config_tags="red,big"), 1), "dataId") == ["a"]


@pytest.mark.beyond
def test_public_means_the_default_namespace_on_every_route(server, name):
    default, public = Configs(server, ""), Configs(server, "public")
    default.store(name, "x")
    assert public.found(dataId=name) == [name]
    has(public.detail(name), content="x")
    assert operations(public.history(name)["pageItems"]) == ["I"]
    public.delete(name)
    default.reads(name, None)


@pytest.mark.beyond
@pytest.mark.parametrize(
    "method, route",
    [
        ("GET", CONFIGS + "?group=G"),
        ("POST", CONFIGS + "?dataId=a&group=G"),
        ("GET", CONFIGS + "?search=blur&dataId=&group="),
        ("DELETE", CONFIGS + "?delType=ids"),
        ("GET", "/v1/cs/history?dataId=a&group=G"),
        ("GET", "/v1/cs/listener"),
        ("POST", "/v1/console/namespaces?customNamespaceId="),
    ],
)
def test_missing_parameter_is_400(server, method, route):
    assert server.request(method, route).status_code == 400

"""Operators' config routes, where the conformance suite does not reach: odd archives, limits and quotas."""

import io
import itertools
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from nacos_grpc import GROUP, Client, Http, md5

CONFIGS = "/v1/cs/configs"
V3 = "/v3/admin/cs"


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def upload(server, archive, **fields):
    return server.post(CONFIGS, params={"import": "true"}, data=fields, files={"file": ("configs.zip", archive)})


def contents(server):
    found = server.get(CONFIGS + "?search=blur&dataId=&group=&pageNo=1&pageSize=100").json()
    return {f"{item['group']}/{item['dataId']}": item["content"] for item in found["pageItems"]}


def reasons(outcome):
    return {item["itemName"]: item["reason"] for item in outcome["reasons"]}


def test_a_zip_repacked_on_macos_imports_without_its_clutter(server):
    clutter = {"top/": "", "top/.DS_Store": b"\0\0\0\1Bud1\xff", "__MACOSX/top/G/._a": b"\0\5\x16\7", "top/G/": ""}
    assert upload(server, zipped({**clutter, "top/G/a": "x"})).json()["data"] == {"succCount": 1, "skipCount": 0}
    assert contents(server) == {"G/a": "x"}


def test_a_zip_from_windows_is_imported_or_each_entry_has_a_reason(server):
    entries = {"G\\a.yml": "k: v\r\n", "G\\NAME": "x", "G\\gbk": "茶".encode("gbk"), "G\\blank": "\r\n"}
    archive = zipped({**entries, ".meta.yml": "\ufeffG.a~yml.app=shop\r\n"}).replace(b"NAME", "配置".encode("gbk"))
    outcome = upload(server, archive).json()["data"]
    assert (outcome["succCount"], outcome["unrecognizedCount"]) == (1, 3)
    named, converted, blank = reasons(outcome).values()
    assert "ASCII" in named and "UTF-8" in converted and "blank" in blank
    detail = server.get(CONFIGS, params={"show": "all", "dataId": "a.yml", "group": "G"}).json()
    assert (detail["content"], detail["type"], detail["appName"]) == ("k: v\r\n", "yaml", "shop")


def test_an_exports_folder_beside_other_files_does_not_make_its_metadata_a_config(server):
    archive = zipped({"dev/G/a": "x", "dev/.meta.yml": "G.a.app=shop", "README": "x"})
    assert "zip that folder alone" in reasons(upload(server, archive).json()["data"])["dev/.meta.yml"]
    assert contents(server) == {}


def test_a_symbolic_link_is_not_taken_for_its_target(server):
    link = zipfile.ZipInfo("G/link")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    assert "symbolic link" in reasons(upload(server, zipped({link: "a", "G/a": "x"})).json()["data"])["G/link"]
    assert contents(server) == {"G/a": "x"}


@pytest.mark.soak
def test_too_many_files_are_refused_before_any_is_unpacked(server):
    archive = zipped({f"G/{number}": "x" for number in range(100_001)})
    unreadable = archive.replace(b"G/0\xab", b"G/0\xff", 1)
    assert unreadable != archive and "100000 files" in upload(server, unreadable).json()["message"]


@pytest.mark.parametrize("layout", ["export", "exportV2", None])
def test_every_layout_imports_through_the_v3_route(server, layout):
    server.publish("a.json", "{}")
    archive = server.get(CONFIGS, params={layout: "true"}).content if layout else zipped({f"{GROUP}/a.json": "{}"})
    server.delete(CONFIGS, params={"dataId": "a.json", "group": GROUP})
    assert server.post(V3 + "/config/import", files={"file": archive}).json()["data"]["succCount"] == 1
    assert server.read("a.json") == "{}"


def test_the_policy_may_be_a_field_of_the_upload(server):
    server.publish("a", "old")
    archive = zipped({f"{GROUP}/a": "new"})
    assert "OVERWRITE" in reasons(upload(server, archive).json()["data"])[f"{GROUP}/a"]
    assert "policy" in upload(server, archive, policy="replace").json()["message"]
    assert upload(server, archive, policy="overwrite").json()["data"]["succCount"] == 1


def test_an_archive_past_a_limit_is_refused_with_the_limit_and_writes_nothing(server):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("G/a", "x")
        with archive.open("G/large", "w") as entry:
            entry.writelines(bytes(1 << 20) for _ in range(257))
    deep = zipped({"G/a": "x", ".metadata.yml": "other: " + "[" * 100000})
    for archive, limit in ((bomb.getvalue(), "268435456 bytes"), (deep, "16 levels")):
        reply = upload(server, archive)
        assert reply.status_code == 400 and limit in reply.json()["message"]
    assert contents(server) == {}


@pytest.mark.parametrize(
    ("body", "content_type", "cause"),
    [
        (b"PK", "application/zip", "multipart/form-data"),
        (
            b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nPK',
            "multipart/form-data; boundary=b",
            "cut short",
        ),
        (
            b'--b\r\nContent-Disposition: form-data; name="x"\r\n\r\n1\r\n--b--',
            'multipart/form-data; boundary="b"',
            "'file'",
        ),
    ],
)
def test_a_broken_upload_is_a_400_that_names_the_cause(server, body, content_type, cause):
    reply = server.post(V3 + "/config/import", data=body, headers={"Content-Type": content_type})
    assert reply.status_code == 400 and cause in reply.json()["data"]


def test_quotas_refuse_with_nacos_codes_once_they_are_enforced(new_server):
    server = new_server("--enforce-quotas", "--group-quota", 1, "--cluster-quota", 3, "--size-quota", 4).start()
    assert server.post(V3 + "/capacity", data={"namespaceId": "dev", "quota": 1}).json()["data"] is True
    with Client(server) as client:
        attempts = [("a", {}), ("b", {}), ("a", {"tenant": "dev"}), ("b", {"tenant": "dev"}), ("a", {"group": "H"})]
        assert [client.publish(name, "x", **key)["errorCode"] for name, key in attempts] == [0, 5032, 0, 5033, 0]
        assert client.publish("a", "x", group="I")["errorCode"] == 5031
        assert client.publish("a", "12345")["errorCode"] == 5034
    reply = server.try_publish("a", "12345")
    assert reply.status_code == 429 and "maxSize" in reply.text


def test_capacity_shows_the_whole_cluster_too(new_server):
    server = new_server("--cluster-quota", 7).start()
    server.publish("a", "x")
    Http(server, "127.0.0.1").publish("a", "x", tenant="dev")
    shown = server.get(V3 + "/capacity", params={"namespaceId": "dev"}).json()["data"]
    assert (shown["usage"], shown["clusterUsage"], shown["clusterQuota"]) == (1, 2, 7)
    assert server.get("/v1/console/server/state").json()["defaultClusterQuota"] == "7"


def test_a_full_store_refuses_publishes_until_deletions_make_room(new_server):
    server = new_server("--max-store-size", "4MiB").start()
    content = "x" * 20000
    for _ in range(6):  # together, more than the file may hold
        count = next(number for number in itertools.count() if not server.try_publish(f"c{number}", content).ok)
        refusal = server.try_publish("one-more", content)
        assert count == 25 and refusal.status_code == 503 and "--max-store-size" in refusal.text
        assert server.post("/nacre/cluster/checkpoint").ok
        for number in range(count):
            assert server.delete(CONFIGS, params={"dataId": f"c{number}", "group": GROUP}).text == "true"
        assert server.post("/nacre/cluster/checkpoint").ok
    history = server.get(V3 + "/history/list", params={"dataId": "c24", "groupName": GROUP}).json()["data"]
    assert [entry["opType"] for entry in history["pageItems"]] == ["D"]


def test_a_list_may_be_given_by_repeating_its_parameter(server):
    for name, tags, kind in (("a", ["red", "blue"], "json"), ("b", "green", "xml"), ("c", "black", "text")):
        Http(server, "127.0.0.1").publish(name, "x", config_tags=tags, type=kind)
    for wanted in ({"configTags": ["blue", "green"]}, {"type": ["json", "xml"]}):
        found = server.get(V3 + "/config/list", params=wanted).json()["data"]["pageItems"]
        assert [item["dataId"] for item in found] == ["a", "b"]
    ids = {"ids": [item["id"] for item in found]}
    exported = zipfile.ZipFile(io.BytesIO(server.get(V3 + "/config/export", params=ids).content))
    assert exported.namelist() == [f"{GROUP}/a", f"{GROUP}/b", ".metadata.yml"]
    assert server.delete(V3 + "/config/batch", params=ids).json()["data"] is True
    assert list(contents(server)) == [f"{GROUP}/c"]


@pytest.mark.parametrize("route", ["", "/detail", "/previous"])
def test_an_unknown_entry_of_history_is_null_on_v2(server, route):
    reply = server.get("/v2/cs/history" + route, params={"dataId": "a", "group": GROUP, "nid": 9, "id": 9})
    assert (reply.status_code, reply.json()) == (200, {"code": 0, "message": "success", "data": None})


def test_the_default_namespace_has_nacos_description(server):
    assert server.get("/v1/console/namespaces").json()["data"][0]["namespaceDesc"] == "Default Namespace"


def test_any_form_may_be_multipart(server):
    fields = {"dataId": (None, "a"), "group": (None, GROUP)}
    assert server.post(CONFIGS, files={**fields, "content": ("a.yaml", "茶: 1\r\n")}).text == "true"
    reply = server.post(CONFIGS, files={**fields, "content": (None, "茶".encode("gbk"))})
    assert reply.status_code == 400 and "'content' is not UTF-8" in reply.text
    assert server.read("a") == "茶: 1\r\n"


def test_listeners_are_gathered_from_all_members_unless_aggregation_is_off(cluster):
    def listeners(member, route, **parameters):
        return member.get(V3 + route, params=parameters).json()["data"]["listenersStatus"]

    key = {"dataId": "a", "groupName": GROUP}
    with Client(cluster[1], client_ip="127.0.0.7") as client:
        for tenant in ("", "dev", "test"):
            assert client.listen("a", md5("x"), tenant=tenant).ok
        assert list(listeners(cluster[0], "/config/listener", **key)) == ["127.0.0.7"]
        assert list(listeners(cluster[1], "/config/listener", **key, aggregation="false")) == ["127.0.0.7"]
        assert listeners(cluster[0], "/config/listener", **key, aggregation="false") == {}
        by_address = listeners(cluster[0], "/listener", ip="127.0.0.7", namespaceId="dev")
        assert sorted(by_address) == [f"a+{GROUP}+dev", f"a+{GROUP}+public"]


def test_a_tag_is_promoted_and_the_formal_version_keeps_its_attributes(server):
    http, key = Http(server, "127.0.0.1"), {"dataId": "a", "groupName": GROUP}
    http.publish("a", "k: 1", type="yaml", desc="kept")
    http.publish("a", "k: 2", tag="blue")
    assert server.post(V3 + "/config/promote", data=key).status_code == 404
    assert server.post(V3 + "/config/promote", data={**key, "tag": "blue"}).json()["data"] is True
    detail = server.get(V3 + "/config", params=key).json()["data"]
    assert (detail["content"], detail["type"], detail["desc"]) == ("k: 2", "yaml", "kept")
    assert http.get("a", tag="blue").status_code == 404


def test_a_publish_keeps_the_application_and_tags_that_it_does_not_name(server):
    http = Http(server, "127.0.0.1")
    http.publish("a", "one", appName="shop", config_tags="red")
    http.publish("a", "two", config_tags="")
    detail = http.get("a", show="all").json()
    assert (detail["appName"], detail["configTags"]) == ("shop", None)


def test_a_poll_without_a_timeout_is_answered_at_once_and_in_headers(server):
    server.publish("a:b", "x")
    reply = server.post(CONFIGS + "/listener", data={"Listening-Configs": "a%3Ab%02DEFAULT_GROUP%02%01"})
    assert reply.headers["Probe-Modify-Response"] == "a:b:DEFAULT_GROUP;"
    assert reply.headers["Probe-Modify-Response-New"] == reply.text.strip() == "a%3Ab%02DEFAULT_GROUP%01"


def test_clients_on_any_member_are_asked_for_their_own_view(cluster):
    asked = {"ip": "127.0.0.7", "dataId": "a", "groupName": "G"}
    with (
        Client(cluster[1], client_ip="127.0.0.7", auto_ack=False) as java,
        Client(cluster[2], client_ip="127.0.0.7", auto_ack=False),
        ThreadPoolExecutor() as pool,
    ):
        assert cluster[0].get(V3 + "/metrics/ip", params=asked).json()["data"] == {}
        reply = pool.submit(cluster[0].get, V3 + "/metrics/cluster", params=asked)
        push = java.push("ClientConfigMetricRequest")
        java.ack(push, metrics={"its-id": '{"listenConfigSize":"1"}'})
        assert push["metricsKeys"] == [{"type": kind, "key": "a+G+public"} for kind in ("cacheData", "snapshotData")]
        assert reply.result().json()["data"] == {"its-id": '{"listenConfigSize":"1"}'}

"""Failures with configs that users of Nacos and r-nacos have reported, and the result that Nacre must give."""

import io
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from nacos_grpc import GROUP, PATIENCE, Client, Http, changed, eventually, md5
from support import open_sockets

CONFIGS = "/v1/cs/configs"
NOTIFY = "ConfigChangeNotifyRequest"
CONTENT_LIMIT = 10 * 1024 * 1024


@pytest.fixture
def http(server):
    return Http(server, "127.0.0.1")


@pytest.fixture
def client(server):
    with Client(server) as connected:
        yield connected


def listeners(server, data_id):
    reply = server.get(CONFIGS + "/listener", params={"dataId": data_id, "group": GROUP})
    return reply.json()["lisentersGroupkeyStatus"]


def test_a_poll_is_held_under_each_spelling_of_the_default_namespace_and_answered_in_it(server, http):
    server.publish("app", "one")
    spellings = [("public",), ("",), ()]
    polls = [http.hold(("app", GROUP, md5("one"), *tenant)) for tenant in spellings]
    server.publish("app", "two")
    replies = [changed(poll.result(PATIENCE)) for poll in polls]
    assert replies == [[("app", GROUP, "public")], [("app", GROUP)], [("app", GROUP)]]


@pytest.mark.soak
def test_a_quiet_poll_ends_before_a_proxy_with_the_same_timeout_would_end_it(http):
    def held_s(timeout_ms):
        started = time.monotonic()
        reply = http.poll(("absent", GROUP, ""), timeout_ms=timeout_ms)
        assert (reply.status_code, reply.content) == (200, b"")
        return time.monotonic() - started

    with ThreadPoolExecutor() as pool:
        short, long = pool.map(held_s, [15000, 30000])
    assert 14.4 < short < 15 and 29.4 < long < 30


@pytest.mark.parametrize("rounds", [2, pytest.param(40, marks=pytest.mark.soak)])
def test_aborted_polls_are_freed(server, rounds):
    def start_poll(number):
        form = urlencode({"Listening-Configs": f"app\2{GROUP}\2\1"})
        poller = socket.create_connection((server.host, server.port))
        poller.sendall(
            f"POST /nacos{CONFIGS}/listener HTTP/1.1\r\nHost: x\r\nLong-Pulling-Timeout: 600000\r\n"
            f"X-Real-IP: 127.0.1.{number}\r\nContent-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(form)}\r\n\r\n{form}".encode()
        )
        return poller

    idle = open_sockets(server)
    for _ in range(rounds):
        pollers = [start_poll(number) for number in range(250)]
        eventually(lambda: len(listeners(server, "app")) == 250)
        for poller in pollers:
            poller.close()
        eventually(lambda: listeners(server, "app") == {})
    eventually(lambda: open_sockets(server) <= idle)


def test_an_md5_keeps_its_leading_zero_and_its_listeners_are_quiet(server, http, client):
    digest = "0cc175b9c0f1b6a831c399e269772661"
    server.publish("app", "a")
    assert http.get("app").headers["Content-MD5"] == client.query("app")["md5"] == digest
    assert client.listen("app", digest)["changedConfigs"] == []
    assert http.poll(("app", GROUP, digest), headers={"Long-Pulling-Timeout-No-Hangup": "true"}).content == b""


def test_text_comes_back_byte_for_byte_over_http_grpc_and_zip(server, http, client):
    texts = ["a\r\nb\r\n", "a\rb\r", "a\nb", "a\nb\n", "\ufeffa=1", "名称=茶馆 🐚𠮷"]
    for number, text in enumerate(texts):
        server.publish(f"http-{number}", text)
        client.publish(f"grpc-{number}", text).expect("ConfigPublishResponse")
    assert server.post("/v2/console/namespace", data={"namespaceId": "copy", "namespaceName": "copy"}).ok
    exported = server.get(CONFIGS, params={"exportV2": "true"}).content
    imported = server.post(CONFIGS, params={"import": "true", "namespace": "copy"}, files={"file": exported})
    assert imported.json()["data"] == {"succCount": 2 * len(texts), "skipCount": 0}
    server.restart()

    with zipfile.ZipFile(io.BytesIO(exported)) as archive, Client(server) as reader:
        for number, text in enumerate(texts):
            for data_id in (f"http-{number}", f"grpc-{number}"):
                assert archive.read(f"{GROUP}/{data_id}") == text.encode()
                for tenant in ("", "copy"):
                    over_http, over_grpc = http.get(data_id, tenant=tenant), reader.query(data_id, tenant=tenant)
                    assert (over_http.content, over_http.headers["Content-MD5"]) == (text.encode(), md5(text))
                    assert (over_grpc["content"], over_grpc["md5"]) == (text, md5(text))


def test_a_surrogate_pair_in_json_is_one_character(server, client):
    body = b'{"dataId":"app","group":"DEFAULT_GROUP","content":"\\u8336\\ud83d\\udc1a"}'
    client.call("ConfigPublishRequest", body).expect("ConfigPublishResponse")
    assert server.read("app") == "茶🐚"


def test_content_that_is_not_utf8_is_refused_by_name(server):
    reply = server.try_publish("app", "茶馆".encode("gbk"))
    assert reply.status_code == 400 and "content" in reply.text and "UTF-8" in reply.text


@pytest.mark.parametrize("size", [2 * 1024 * 1024, CONTENT_LIMIT, CONTENT_LIMIT + 1])
def test_a_large_config_is_stored_or_the_limit_is_named(server, client, size):
    content = "x" * size
    by_form = server.try_publish("form", content)
    by_grpc = client.publish("grpc", content)
    if size <= CONTENT_LIMIT:
        assert server.read("form") == server.read("grpc") == content
    else:
        assert by_form.status_code == by_grpc["errorCode"] == 400
        assert str(CONTENT_LIMIT) in by_form.text and str(CONTENT_LIMIT) in by_grpc["message"]


def test_java_2_2_1_logs_in_and_is_told_nothing_of_an_absent_config(server, client):
    for route in ("/v1/auth/login", "/v1/auth/users/login"):
        assert server.post(route, params={"username": "nacos"}, data={"password": "any"}).json()["accessToken"]
    assert client.query("absent")["errorCode"] == 300
    assert client.listen("absent")["changedConfigs"] == []
    client.no_push(NOTIFY)


def test_java_1_4_1_finds_the_server_up_and_its_poll_for_an_absent_config_held(server, http):
    assert server.get("/v1/ns/operator/metrics").json()["status"] == "UP"
    poll = http.hold(("absent", GROUP, ""))
    server.publish("absent", "here")
    assert changed(poll.result(PATIENCE)) == [("absent", GROUP)]


@pytest.mark.parametrize(("written", "read"), [("", "public"), ("public", "")])
def test_clients_of_3_x_and_of_2_x_share_the_default_namespace(server, http, client, written, read):
    assert client.listen("app", tenant=read)["changedConfigs"] == []
    client.publish("app", "one", tenant=written).expect("ConfigPublishResponse")
    assert client.push(NOTIFY)["tenant"] == read
    assert client.query("app", tenant=read)["content"] == http.get("app", tenant=read).text == "one"
    found = server.get(CONFIGS + "?search=blur&dataId=&group=&pageNo=1&pageSize=9", params={"tenant": read}).json()
    assert [(item["dataId"], item["tenant"]) for item in found["pageItems"]] == [("app", read)]


def test_history_holds_content_author_address_and_time_from_the_first_write(server, http):
    http.publish("app", "one", src_user="mei", headers={"X-Forwarded-For": "127.0.0.7, 127.0.0.8"})
    server.kill()
    server.start()
    key = {"dataId": "app", "groupName": GROUP}
    (listed,) = server.get("/v3/admin/cs/history/list", params=key).json()["data"]["pageItems"]
    entry = server.get("/v3/admin/cs/history", params={**key, "nid": listed["id"]}).json()["data"]
    assert (entry["content"], entry["srcUser"], entry["srcIp"]) == ("one", "mei", "127.0.0.7")
    assert abs(entry["modifyTime"] / 1000 - time.time()) < 300

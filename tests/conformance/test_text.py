"""Text comes back byte for byte. Clients hash what they receive, so any change makes them reload forever."""

import json
from urllib.parse import urlencode

import pytest

from nacos_grpc import GROUP, assert_text, instance, md5

pytestmark = pytest.mark.core

TEXTS = {
    "line-endings": "a=1\r\nb=2\rc=3\n\nd=4\r\n",
    "bom": "\ufeffa=1",
    "outer-blanks": " \t\na=1 \n\n ",
    "cjk-and-emoji": "名称=配置中心 🐚 é",
    "form-syntax": "password=a+b%20c%&d=e;f#g 100%",
    "json-syntax": '{"path": "C:\\new\\u0041", "quote": "\\"</script>"}',
    "nul-and-controls": "a\x00b\x01c\x02d\x1b\x7f\u2028",
    "md5-with-leading-zeros": next(text for text in (f"n={n}" for n in range(100000)) if md5(text).startswith("00")),
}


def assert_everywhere(client, http, data_id, text):
    assert client.read(data_id, text)["md5"] == md5(text)
    assert http.read(data_id, text).headers["Content-MD5"] == md5(text)
    assert client.listen(data_id, md5(text))["changedConfigs"] == []


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_round_trip_through_both_protocols(connect, http, name, text):
    client = connect()
    client.publish(name + "-grpc", text).expect("ConfigPublishResponse")
    assert_everywhere(client, http, name + "-grpc", text)
    assert_text(http.publish(name + "-http", text), "true")
    assert_everywhere(client, http, name + "-http", text)


def test_json_escapes_and_surrogate_pairs_as_python_sends_them(connect, http, name):
    client, text = connect(), TEXTS["cjk-and-emoji"]
    body = json.dumps({"dataId": name, "group": GROUP, "tenant": "", "content": text}, ensure_ascii=True)
    assert "\\ud83d\\udc1a" in body
    client.call("ConfigPublishRequest", body.encode()).expect("ConfigPublishResponse")
    assert_everywhere(client, http, name, text)


def test_form_labelled_gbk_is_utf8_as_node_sends_it(server, http, name):
    text = TEXTS["cjk-and-emoji"]
    form = urlencode({"dataId": name, "group": GROUP, "content": text})
    assert_text(
        server.post(
            "/v1/cs/configs", data=form, headers={"Content-Type": "application/x-www-form-urlencoded; charset=GBK"}
        ),
        "true",
    )
    http.read(name, text)


def test_one_megabyte_by_form(connect, http, name):
    text = "".join(f"key.{n}=值{n}\n" for n in range(50000))
    assert_text(http.publish(name, text), "true")
    assert_everywhere(connect(), http, name, text)
    http.delete(name)


def test_five_megabytes_by_grpc(connect, http, name):
    client, text = connect(), "".join(f"key.{n}=值{n}\n" for n in range(250000))
    key = {"dataId": name, "group": GROUP}
    client.call("ConfigPublishRequest", {**key, "content": text}, timeout=90).expect("ConfigPublishResponse")
    assert_everywhere(client, http, name, text)
    client.call("ConfigRemoveRequest", key, timeout=90).expect("ConfigRemoveResponse")


def test_data_ids_are_case_sensitive(connect, name):
    client = connect()
    client.store(name + ".yml", "lower")
    client.store(name + ".YML", "upper")
    assert client.query(name + ".yml")["content"] == "lower"


def test_instance_metadata_through_both_protocols(connect, http, name):
    client = connect("naming")
    metadata = {
        "名称": "订单 🐚",
        "url": "http://localhost/a?b=c+d&e=%2F,f",
        "json": '{"a": ["b\\n"]}',
        "lines": "a\r\nb",
    }
    client.register(name, instance(8001, metadata=metadata)).expect("InstanceResponse")
    http.add(name, 8002, metadata=metadata)
    for info in (client.hosts(name, [8001, 8002]), http.hosts(name, [8001, 8002])):
        assert [host["metadata"] for host in info["hosts"]] == [metadata, metadata]

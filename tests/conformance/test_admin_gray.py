"""Beta and tag variants, over HTTP and as SDKs see them (semantics.md 9.3)."""

import pytest

from admin_support import CONFIGS, column, from_ip, has, page, res_error, rest, text
from nacos_grpc import md5

pytestmark = pytest.mark.admin
CHANGED = "ConfigChangeNotifyRequest"


def changed(client, configs, content):
    """The keys that a listen reports to a client holding this content."""
    reply = client.listen("a", md5(content), "G", configs.tenant).expect("ConfigChangeBatchListenResponse")
    return column(reply["changedConfigs"], "dataId")


def test_beta_is_served_to_listed_addresses_only(configs):
    configs.store("a", "formal")
    reply = configs.beta("a", "灰度", "127.0.0.70,127.0.0.8")
    has(reply.headers, **{"isBeta": "true", "Content-MD5": md5("灰度")})
    configs.reads("a", "灰度", headers=from_ip("127.0.0.8"))
    for other in ("127.0.0.7", "127.0.0.80"):
        reply = configs.get("a", headers=from_ip(other))
        text(reply, "formal")
        assert "isBeta" not in reply.headers


@pytest.mark.v2only
def test_beta_query_and_stop(server, configs):
    configs.store("a", "formal")
    assert rest(configs.get("a", beta="true")) is None
    configs.beta("a", "trial", "127.0.0.7,127.0.0.8")
    beta = rest(configs.get("a", beta="true"))
    has(
        beta,
        dataId="a",
        group="G",
        tenant=configs.tenant,
        content="trial",
        md5=md5("trial"),
        betaIps="127.0.0.7,127.0.0.8",
    )
    has(configs.detail("a"), content="formal")
    assert rest(server.delete(CONFIGS, params=configs.key("a", beta="true"))) is True
    assert rest(configs.get("a", beta="true")) is None
    configs.reads("a", "formal", headers=from_ip("127.0.0.7"))


def test_beta_over_grpc(configs, connect):
    configs.store("a", "formal")
    configs.beta("a", "trial", "127.0.0.7")
    inside, outside = connect(client_ip="127.0.0.7"), connect(client_ip="127.0.0.9")
    has(inside.query("a", "G", configs.tenant), content="trial", md5=md5("trial"), beta=True)
    has(outside.query("a", "G", configs.tenant), content="formal", md5=md5("formal"), beta=False)
    assert (changed(inside, configs, "trial"), changed(inside, configs, "formal")) == ([], ["a"])
    assert (changed(outside, configs, "formal"), changed(outside, configs, "trial")) == ([], ["a"])


@pytest.mark.v2only
def test_listener_follows_a_beta_from_start_to_stop(server, configs, connect):
    configs.store("a", "formal")
    client = connect(client_ip="127.0.0.7")
    assert changed(client, configs, "formal") == []
    client.drain()
    configs.publish("a", "trial", headers={"betaIps": "127.0.0.7"})
    has(client.push(CHANGED), dataId="a", group="G", tenant=configs.tenant)
    has(client.query("a", "G", configs.tenant), content="trial")
    assert changed(client, configs, "trial") == []
    client.drain()
    assert rest(server.delete(CONFIGS, params=configs.key("a", beta="true"))) is True
    client.push(CHANGED)
    has(client.query("a", "G", configs.tenant), content="formal", beta=False)


def test_tag_by_parameter_and_by_header(configs):
    configs.store("a", "formal")
    has(configs.tagged("a", "for blue", "blue").headers, **{"tag": "blue", "Content-MD5": md5("for blue")})
    text(configs.get("a", headers={"Vipserver-Tag": "blue"}), "for blue")
    text(configs.get("a"), "formal")


def test_unknown_tag_is_missing_if_explicit_and_formal_if_implicit(configs):
    configs.store("a", "formal")
    configs.tagged("a", "for blue", "blue")
    assert configs.get("a", tag="red").status_code == 404
    text(configs.get("a", headers={"Vipserver-Tag": "red"}), "formal")


def test_tag_over_grpc(configs, connect):
    configs.store("a", "formal")
    configs.tagged("a", "for blue", "blue")
    plain, labelled = connect(), connect(labels={"app_Vipserver-Tag": "blue"})
    has(plain.query("a", "G", configs.tenant, tag="blue"), content="for blue", md5=md5("for blue"), tag="blue")
    has(plain.query("a", "G", configs.tenant, tag="red"), resultCode=500, errorCode=300)
    has(labelled.query("a", "G", configs.tenant), content="for blue")
    assert (changed(labelled, configs, "for blue"), changed(labelled, configs, "formal")) == ([], ["a"])
    assert changed(plain, configs, "formal") == []


@pytest.mark.v2only
def test_tag_is_deleted_by_its_gray_name(configs):
    configs.store("a", "formal")
    configs.tagged("a", "for blue", "blue")
    configs.tagged("a", "for red", "red")
    configs.delete("a", tag="tag_blue")
    configs.reads("a", None, tag="blue")
    text(configs.get("a", tag="red"), "for red")
    text(configs.get("a"), "formal")


@pytest.mark.v2only
def test_at_most_ten_variants(server, configs):
    for number in range(10):
        configs.publish("a", "x", tag=f"t{number}")
    assert server.post(CONFIGS, data=configs.key("a", content="x", tag="more")).status_code == 400
    res_error(server.post("/v2/cs/config", data=configs.key2("a", content="x", tag="more")), 400, 20010)
    configs.tagged("a", "an existing one can still change", "t3")


@pytest.mark.v2only
def test_gray_publishes_appear_in_history(configs):
    configs.publish("a", "formal")
    configs.beta("a", "trial", "127.0.0.7")
    configs.tagged("a", "for blue", "blue")
    entries = page(configs.history("a"), 3)
    assert [(e["publishType"], e["grayName"] or "") for e in entries] == [
        ("gray", "tag_blue"),
        ("gray", "beta"),
        ("formal", ""),
    ]

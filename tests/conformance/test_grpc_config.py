"""Config over gRPC (grpc.md 4.2, 5, 8, 10; semantics.md 9)."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nacos_grpc import GROUP, assert_types, eventually, md5, throughout

core, beyond, admin = pytest.mark.core, pytest.mark.beyond, pytest.mark.admin
NOTIFY = "ConfigChangeNotifyRequest"


@pytest.fixture
def client(connect):
    return connect("config")


def reported(reply):
    """The keys in a listen reply."""
    return sorted(
        (c["dataId"], c["group"], c["tenant"])
        for c in reply.expect("ConfigChangeBatchListenResponse")["changedConfigs"]
    )


# Query, publish, remove


@core
def test_query_reply_has_the_fields_that_sdks_require(client, name):
    reply = client.store(name, "a=1")
    assert reply.type == "ConfigQueryResponse"
    assert_types(
        reply,
        resultCode=int,
        errorCode=int,
        success=bool,
        content=str,
        md5=str,
        contentType=str,
        lastModified=int,
        beta=bool,
    )
    assert (reply["errorCode"], reply["success"], reply["beta"]) == (0, True, False)
    assert (reply["md5"], reply["contentType"]) == (md5("a=1"), "text")
    assert abs(reply["lastModified"] / 1000 - time.time()) < 300
    assert "tag" not in reply, "Go and Python decode it as a bool"
    assert None not in reply.values()


@core
def test_missing_config_is_a_typed_300(client, name):
    reply = client.query(name)
    assert (reply.type, reply["resultCode"], reply["errorCode"], reply["success"]) == (
        "ConfigQueryResponse",
        500,
        300,
        False,
    )
    assert_types(reply, lastModified=int, beta=bool, message=str)
    assert not {"content", "tag"} & reply.keys()
    assert None not in reply.values()


@core
def test_publish_replaces_content_and_type(client, name):
    assert client.store(name, "a: 1", additionMap={"type": "yaml"})["contentType"] == "yaml"
    reply = client.store(name, '{"a": 2}', additionMap={"type": "json"})
    assert (reply["contentType"], reply["md5"]) == ("json", md5('{"a": 2}'))


@core
def test_remove_is_idempotent(client, name):
    client.store(name, "a=1")
    client.remove(name).expect("ConfigRemoveResponse")
    client.read(name, None)
    client.remove(name).expect("ConfigRemoveResponse")


@core
def test_group_and_tenant_are_part_of_the_key(client, name):
    keys = [{}, {"group": name}, {"tenant": name}]
    for n, key in enumerate(keys):
        client.store(name, f"value {n}", **key)
    assert [client.query(name, **key)["content"] for key in keys] == ["value 0", "value 1", "value 2"]
    assert client.query(name, group=name, tenant=name)["errorCode"] == 300


@core
def test_empty_null_absent_and_public_tenant_are_one_for_query_publish_and_remove(client, name):
    client.store(name, "a=1", tenant="public")
    client.read(name, "a=1", tenant="")
    client.read(name, "a=1", tenant=None)
    assert client.call("ConfigQueryRequest", {"dataId": name, "group": GROUP})["content"] == "a=1"
    client.store(name, "a=2", tenant="")
    client.read(name, "a=2", tenant="public")
    client.remove(name, tenant="public").expect("ConfigRemoveResponse")
    client.read(name, None, tenant="")


@core
@pytest.mark.parametrize("unset", ["", None], ids=["empty-as-go", "null-as-csharp"])
def test_unset_options_make_an_ordinary_publish(client, name, unset):
    options = dict.fromkeys(["type", "appName", "tag", "betaIps", "src_user", "config_tags", "encryptedDataKey"], unset)
    client.store(name, "a=0")
    client.store(name, "a=1", casMd5=unset, additionMap=options)
    reply = client.query(name, tag=unset)
    assert (reply["content"], reply["contentType"], reply["beta"]) == ("a=1", "text", False)
    assert "tag" not in reply


@core
def test_blank_content_is_refused(client, name):
    client.store(name, "a=1")
    reply = client.publish(name, "")
    assert (reply.type, reply["success"], reply["errorCode"]) == ("ConfigPublishResponse", False, 400)
    assert client.query(name)["content"] == "a=1"


@core
@pytest.mark.parametrize(
    "key", [{"data_id": "a/b"}, {"group": "two words"}, {"tenant": "a.b"}], ids=lambda key: next(iter(key))
)
def test_illegal_key_is_a_typed_400(client, name, key):
    reply = client.publish(**{"data_id": name, "content": "a=1", **key})
    assert (reply.type, reply["resultCode"], reply["errorCode"]) == ("ConfigPublishResponse", 500, 400)


@core
def test_encrypted_data_key_is_handed_back(client, name):
    reply = client.store(f"cipher-aes-{name}", "c2VjcmV0", additionMap={"encryptedDataKey": "a2V5+/=="})
    assert (reply["encryptedDataKey"], reply["md5"]) == ("a2V5+/==", md5("c2VjcmV0"))


# Compare-and-swap


@core
def test_cas_succeeds_with_the_current_md5_and_fails_with_a_stale_one(client, name):
    client.store(name, "a=1")
    client.store(name, "a=2", casMd5=md5("a=1"))
    reply = client.publish(name, "a=3", casMd5=md5("a=1"))
    assert (reply.type, reply["resultCode"], reply["errorCode"]) == ("ConfigPublishResponse", 500, 500)
    throughout(lambda: client.query(name)["content"], lambda content: content == "a=2", seconds=1)


@core
def test_one_of_several_racing_cas_writers_wins(connect, client, name):
    client.store(name, "start")
    writers = [connect() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: writers[n].publish(name, f"writer {n}", casMd5=md5("start")), range(6)))
    winners = [n for n, reply in enumerate(replies) if reply.ok]
    assert len(winners) == 1, replies
    client.read(name, f"writer {winners[0]}")


# Listen and push


@core
def test_listen_reports_exactly_the_keys_whose_md5_differs(client, name):
    for suffix in ("same", "stale", "unseen"):
        client.store(f"{name}-{suffix}", "a=1", tenant=name)
    held = {"same": md5("a=1"), "stale": md5("a=0"), "unseen": "", "gone": md5("a=1"), "never": ""}
    contexts = [
        {"dataId": f"{name}-{suffix}", "group": GROUP, "tenant": name, "md5": digest} for suffix, digest in held.items()
    ]
    reply = client.call("ConfigBatchListenRequest", {"listen": True, "configListenContexts": contexts})
    assert reported(reply) == [(f"{name}-{suffix}", GROUP, name) for suffix in ("gone", "stale", "unseen")]


@core
def test_listen_in_the_default_namespace_echoes_the_empty_tenant(client, name):
    client.store(name, "a=1")
    assert reported(client.listen(name, md5("a=1"))) == []
    assert reported(client.listen(name, md5("a=0"))) == [(name, GROUP, "")]


@core
def test_listen_accepts_a_null_md5_and_a_null_tenant(client, name):
    client.store(name, "a=1")
    assert reported(client.listen(name, None)) == [(name, GROUP, "")]
    assert reported(client.listen(name, md5("a=1"), tenant=None)) == []
    client.publish(name, "a=2").expect("ConfigPublishResponse")
    assert client.push(NOTIFY)["dataId"] == name


@core
def test_push_names_the_key_and_has_the_fields_that_sdks_require(connect, client, name):
    assert reported(client.listen(name, group="G", tenant=name)) == []
    connect().publish(name, "a=1", group="G", tenant=name).expect("ConfigPublishResponse")
    push = client.push(NOTIFY)
    assert (push["dataId"], push["group"], push["tenant"]) == (name, "G", name)
    assert_types(push, requestId=str, headers=dict)
    assert push["requestId"] and None not in push.values()


@core
def test_content_is_readable_when_its_push_arrives(connect, client, name):
    writer = connect()
    for n in range(5):
        assert reported(client.listen(name, md5(f"a={n - 1}") if n else "")) == []
        writer.publish(name, f"a={n}").expect("ConfigPublishResponse")
        assert client.push(NOTIFY).get("tenant", "") == ""
        reply = eventually(lambda: client.query(name), lambda r: r["errorCode"] != 400)  # 400: being rewritten
        assert reply.get("content") == f"a={n}"


@core
def test_remove_is_pushed(client, name):
    client.store(name, "a=1")
    client.listen(name, md5("a=1"))
    client.drain()
    client.remove(name).expect("ConfigRemoveResponse")
    assert client.push(NOTIFY)["dataId"] == name
    assert reported(client.listen(name, md5("a=1"))) == [(name, GROUP, "")]
    assert reported(client.listen(name, "")) == []


@core
def test_publishing_the_same_content_pushes_nothing(client, name):
    client.store(name, "a=1")
    client.listen(name, md5("a=1"))
    client.drain()
    client.store(name, "a=1")
    client.no_push(NOTIFY)
    client.store(name, "a=2")
    client.push(NOTIFY)


@core
def test_listens_add_up_and_unlisten_removes_only_its_keys(client, name):
    for suffix in "abc":
        client.listen(name + suffix)
    client.listen(name + "b", listen=False).expect("ConfigChangeBatchListenResponse")
    for suffix in "ac":
        client.store(name + suffix, "a=1")
        assert client.push(NOTIFY)["dataId"] == name + suffix
    client.store(name + "b", "a=1")
    client.no_push(NOTIFY)


@core
def test_every_listener_is_pushed_and_nobody_else(connect, client, name):
    listeners = [connect() for _ in range(5)]
    for listener in listeners:
        listener.listen(name)
    client.listen(name, group="OTHER")
    client.listen(name, tenant=name)
    client.store(name, "a=1")
    assert [listener.push(NOTIFY)["dataId"] for listener in listeners] == [name] * 5
    client.no_push(NOTIFY)


@core
def test_unacknowledged_push_is_repeated(connect, client, name):
    deaf = connect(auto_ack=False)
    deaf.listen(name)
    client.store(name, "a=1")
    first, second = deaf.push(NOTIFY), deaf.push(NOTIFY)
    assert first["dataId"] == second["dataId"] == name
    assert second.at - first.at > 1


@core
def test_ack_as_go_sends_it_stops_the_repeats(connect, client, name):
    go = connect(auto_ack=False)
    go.listen(name)
    client.publish(name, "a=1").expect("ConfigPublishResponse")
    go.ack(go.push(NOTIFY), "NotifySubscriberResponse", success=False)
    go.no_push(NOTIFY, seconds=8)


# Gray variants


@admin
def test_beta_variant_goes_to_the_listed_client_ips(connect, client, name):
    chosen = connect(client_ip="127.0.0.77")
    client.store(name, "formal")
    chosen.listen(name, md5("formal"))
    chosen.drain()
    client.publish(name, "beta", additionMap={"betaIps": "127.0.0.76,127.0.0.77"}).expect("ConfigPublishResponse")
    chosen.push(NOTIFY)
    reply = chosen.read(name, "beta")
    assert (reply["beta"], reply["md5"]) == (True, md5("beta"))
    assert reported(chosen.listen(name, md5("beta"))) == []
    assert (client.query(name)["content"], client.query(name)["beta"]) == ("formal", False)
    assert reported(client.listen(name, md5("formal"))) == []


@admin
def test_tag_variant_is_read_by_its_tag(client, name):
    client.store(name, "formal")
    client.publish(name, "tagged", additionMap={"tag": "blue"}).expect("ConfigPublishResponse")
    reply = eventually(lambda: client.query(name, tag="blue"), lambda r: r.ok)
    assert (reply["content"], reply["tag"]) == ("tagged", "blue")
    assert client.query(name)["content"] == "formal"
    assert client.query(name, tag="green")["errorCode"] == 300


# More than Nacos promises


@core
@beyond
def test_query_sees_an_acknowledged_write_at_once(connect, client, name):
    reader = connect()
    for n in range(100):
        client.publish(name, f"a={n}").expect("ConfigPublishResponse")
        assert reader.query(name).get("content") == f"a={n}"
    client.remove(name).expect("ConfigRemoveResponse")
    assert reader.query(name)["errorCode"] == 300


@core
@beyond
def test_listen_under_either_spelling_of_the_default_namespace(connect, client, name):
    client.store(name, "a=1")
    listeners = {"": connect(), "public": connect()}
    for tenant, listener in listeners.items():
        assert reported(listener.listen(name, md5("a=0"), tenant=tenant)) == [(name, GROUP, tenant)]
        assert reported(listener.listen(name, md5("a=1"), tenant=tenant)) == []
    client.store(name, "a=2", tenant="public")
    for tenant, listener in listeners.items():
        assert listener.push(NOTIFY)["tenant"] == tenant

"""What Nacos 3.0 adds to gRPC: fuzzy watch and locks (grpc.md 9)."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nacos_grpc import GROUP, assert_types, eventually, instance

pytestmark = pytest.mark.v3
INIT, FINISH, DIFF = "FUZZY_WATCH_INIT_NOTIFY", "FINISH_FUZZY_WATCH_INIT_NOTIFY", "FUZZY_WATCH_DIFF_SYNC_NOTIFY"
CONFIG_CHANGE, NAMING_CHANGE = "ConfigFuzzyWatchChangeNotifyRequest", "NamingFuzzyWatchChangeNotifyRequest"


class Watch:
    """One pattern on one connection; `family` is Config or Naming. Leaving it cancels: a server holds few."""

    def __init__(self, connect, family, pattern, received=(), initializing=True):
        self.client, self.family, self.pattern = connect(family.lower()), family, pattern
        self.request("WATCH", receivedGroupKeys=list(received), initializing=initializing)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.request("CANCEL_WATCH")

    def request(self, watch_type, **fields):
        body = {
            "groupKeyPattern": self.pattern,
            "watchType": watch_type,
            "namespace": self.pattern.split(">>")[0],
            **fields,
        }
        self.client.call(f"{self.family}FuzzyWatchRequest", body).expect(f"{self.family}FuzzyWatchResponse")

    def sync(self):
        push = self.client.push(f"{self.family}FuzzyWatchSyncRequest")
        assert push["groupKeyPattern"] == self.pattern
        assert_types(push, requestId=str, syncType=str)
        return push

    def initial(self):
        """The batches up to the closing push."""
        batches = []
        while (push := self.sync())["syncType"] != FINISH:
            assert push["syncType"] == INIT
            batches.append(push)
        return batches


def entries(batches, key):
    return sorted((context[key], context["changedType"]) for batch in batches for context in batch["contexts"])


def test_abilities_are_announced(connect):
    client = connect(handshake=False)
    client.setup(
        clientVersion="Nacos-Java-Client:v3.0.3",
        tenant="public",
        abilityTable={"fuzzyWatch": True, "lock": True, "mcp": True},
    )
    table = client.push("SetupAckRequest")["abilityTable"]
    assert (table.get("fuzzyWatch"), table.get("lock")) == (True, True)


def test_listener_that_says_public_is_pushed_in_that_spelling(connect, name):
    client = connect()
    assert client.listen(name, tenant="public")["changedConfigs"] == []
    connect().publish(name, "a=1", tenant="").expect("ConfigPublishResponse")
    assert client.push("ConfigChangeNotifyRequest")["tenant"] == "public"


def test_config_watch_starts_with_every_match_in_numbered_batches(connect, name):
    writer = connect()
    for data_id in [f"app-{n}" for n in range(25)] + ["other"]:
        writer.store(data_id, "a=1", tenant=name)
    with Watch(connect, "Config", f"{name}>>{GROUP}>>app-*") as watch:
        batches = watch.initial()
    assert entries(batches, "groupKey") == sorted((f"app-{n}+{GROUP}+{name}", "ADD_CONFIG") for n in range(25))
    assert sorted((b["currentBatch"], b["totalBatch"]) for b in batches) == [
        (n + 1, len(batches)) for n in range(len(batches))
    ]


def test_config_watch_follows_creation_and_removal_until_cancelled(connect, name):
    writer, key = connect(), f"app.yml+G+{name}"
    with Watch(connect, "Config", f"{name}>>*>>*.yml") as watch:
        assert watch.initial() == []
        writer.store("app.xml", "a=1", group="G", tenant=name)
        writer.store("app.yml", "a=1", group="G", tenant=name)
        push = watch.client.push(CONFIG_CHANGE)
        assert push["groupKey"] == key and push["changeType"] in ("ADD_CONFIG", "CONFIG_CHANGED")
        writer.remove("app.yml", group="G", tenant=name)
        assert watch.client.push(CONFIG_CHANGE, lambda p: p["changeType"] == "DELETE_CONFIG")["groupKey"] == key
    writer.store("late.yml", "a=1", group="G", tenant=name)
    watch.client.no_push(CONFIG_CHANGE)


def test_config_watch_after_a_reconnect_gets_only_the_difference(connect, name):
    writer = connect()
    kept, new, gone = (f"{data_id}+{GROUP}+{name}" for data_id in ("kept", "new", "gone"))
    writer.store("kept", "a=1", tenant=name)
    writer.store("new", "a=1", tenant=name)
    with Watch(connect, "Config", f"{name}>>{GROUP}>>*", received=[kept, gone], initializing=False) as watch:
        push = watch.sync()
    assert push["syncType"] == DIFF
    assert entries([push], "groupKey") == [(gone, "DELETE_CONFIG"), (new, "ADD_CONFIG")]


def test_naming_watch_lists_matches_and_announces_new_services(connect, name):
    provider = connect("naming")
    for service in ("order-a", "order-b", "stock"):
        provider.register(service, instance(8001), namespace=name)
        provider.hosts(service, [8001], namespace=name)
    with Watch(connect, "Naming", f"{name}>>{GROUP}>>order-*") as watch:
        assert entries(watch.initial(), "serviceKey") == [(f"{name}@@{GROUP}@@order-{x}", "ADD_SERVICE") for x in "ab"]
        provider.register("payment", instance(8001), namespace=name)
        provider.register("order-c", instance(8001), namespace=name)
        push = watch.client.push(NAMING_CHANGE)
    assert (push["serviceKey"], push["changedType"]) == (f"{name}@@{GROUP}@@order-c", "ADD_SERVICE")
    assert push["syncType"] == "FUZZY_WATCH_RESOURCE_CHANGED"


def lock(client, operation, key, expires_ms=30000):
    body = {
        "lockOperationEnum": operation,
        "lockInstance": {"key": key, "expiredTime": expires_ms, "lockType": "NACOS_LOCK"},
    }
    reply = client.call("LockOperationRequest", body).expect("LockOperationResponse")
    assert_types(reply, result=bool)
    return reply["result"]


def test_lock_is_exclusive_and_not_reentrant(connect, name):
    one, other = connect("lock"), connect("lock")
    assert lock(one, "ACQUIRE", name)
    assert not lock(other, "ACQUIRE", name)
    assert not lock(one, "ACQUIRE", name)
    assert lock(other, "ACQUIRE", name + "-2")
    assert lock(one, "RELEASE", name)
    assert lock(other, "ACQUIRE", name)


def test_lock_expires(connect, name):
    one, other = connect("lock"), connect("lock")
    assert lock(one, "ACQUIRE", name, expires_ms=4000)
    assert not lock(other, "ACQUIRE", name)
    eventually(lambda: lock(other, "ACQUIRE", name))


def test_one_of_several_racing_clients_gets_the_lock(connect, name):
    clients = [connect("lock") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda client: lock(client, "ACQUIRE", name), clients)) == 1

"""Naming over gRPC (grpc.md 4.3, 5, 8; semantics.md 1, 2, 4, 7)."""

import statistics
import time

import pytest

from nacos_grpc import GROUP, assert_types, eventually, instance, ports, throughout

core, beyond = pytest.mark.core, pytest.mark.beyond
NOTIFY, PERSISTENT = "NotifySubscriberRequest", "PersistentInstanceRequest"
NUMBER = (int, float)


@pytest.fixture
def client(connect):
    return connect("naming")


@pytest.fixture
def provider(connect):
    return connect("naming")


def assert_service_info(info, service, clusters=""):
    assert_types(
        info,
        name=str,
        groupName=str,
        clusters=str,
        cacheMillis=int,
        lastRefTime=int,
        checksum=str,
        reachProtectionThreshold=bool,
        hosts=list,
    )
    assert (info["name"], info["groupName"], info["clusters"]) == (service, GROUP, clusters)
    assert info["cacheMillis"] > 0 and abs(info["lastRefTime"] / 1000 - time.time()) < 300
    assert None not in info.values()
    for host in info["hosts"]:
        assert_types(
            host,
            ip=str,
            port=int,
            weight=NUMBER,
            healthy=bool,
            enabled=bool,
            ephemeral=bool,
            metadata=dict,
            clusterName=str,
            serviceName=str,
            instanceId=str,
        )
        assert host["serviceName"] == f"{GROUP}@@{service}"
        assert None not in host.values()


def assert_illegal(reply):
    assert (reply.type, reply["errorCode"], reply["success"]) == ("ErrorResponse", 400, False), reply


# Register and query


@core
def test_registered_instance_is_listed_as_sent(provider, client, name):
    sent = instance(8001, ip="127.0.0.9", weight=2.5, clusterName="east-1", metadata={"version": "1.0", "empty": ""})
    assert provider.register(name, sent).expect("InstanceResponse")["type"] == "registerInstance"
    info = client.hosts(name, [8001])
    assert_service_info(info, name)
    assert {key: info["hosts"][0][key] for key in sent} == sent
    assert info["hosts"][0]["instanceId"] == f"127.0.0.9#8001#east-1#{GROUP}@@{name}"
    assert info["reachProtectionThreshold"] is False


@core
def test_instance_defaults(client, name):
    client.register(name, {"ip": "127.0.0.1", "port": 8001}).expect("InstanceResponse")
    (host,) = client.hosts(name, [8001])["hosts"]
    expected = {
        **instance(8001),
        "instanceHeartBeatInterval": 5000,
        "instanceHeartBeatTimeOut": 15000,
        "ipDeleteTimeout": 30000,
    }
    assert {key: host.get(key) for key in expected} == expected


@core
def test_zero_values_and_nulls_as_go_sends_them(client, name):
    sent = instance(
        8001,
        weight=0,
        healthy=False,
        metadata=None,
        instanceId="",
        clusterName="",
        serviceName="",
        instanceHeartBeatInterval=0,
        instanceHeartBeatTimeOut=0,
        ipDeleteTimeout=0,
    )
    client.register(name, sent).expect("InstanceResponse")
    info = client.hosts(name, [8001])
    assert_service_info(info, name)
    assert [info["hosts"][0][key] for key in ("weight", "healthy", "metadata", "clusterName")] == [
        0,
        False,
        {},
        "DEFAULT",
    ]


@core
def test_unknown_service_is_a_success_with_no_hosts(client, name):
    info = client.lookup(name).expect("QueryServiceResponse")["serviceInfo"]
    assert_service_info(info, name)
    assert info["hosts"] == []


@core
def test_group_and_namespace_are_part_of_the_service(client, name):
    keys = {8001: {}, 8002: {"group": name}, 8003: {"namespace": name}}
    for port, key in keys.items():
        client.register(name, instance(port), **key).expect("InstanceResponse")
    for port, key in keys.items():
        assert client.hosts(name, [port], **key)["groupName"] == key.get("group", GROUP)


@core
def test_query_filters_by_cluster_and_echoes_the_filter(client, name):
    client.batch(
        name, [instance(8001, clusterName="a"), instance(8002, clusterName="b"), instance(8003, clusterName="c")]
    )
    client.hosts(name, [8001, 8002, 8003])
    assert_service_info(client.hosts(name, [8001, 8003], cluster="c,a"), name, clusters="c,a")
    client.hosts(name, [], cluster="d")


@core
def test_disabled_is_never_listed_and_unhealthy_unless_healthy_only(client, name):
    client.batch(name, [instance(8001), instance(8002, healthy=False), instance(8003, enabled=False)])
    assert {host["port"]: host["healthy"] for host in client.hosts(name, [8001, 8002])["hosts"]} == {
        8001: True,
        8002: False,
    }
    client.hosts(name, [8001], healthyOnly=True)


@core
def test_ipv6_address_is_kept(client, name):
    client.register(name, instance(8001, ip="::1")).expect("InstanceResponse")
    assert client.hosts(name, [8001])["hosts"][0]["ip"] == "::1"


# What one connection can hold


@core
def test_second_registration_on_a_connection_replaces_the_first(client, name):
    client.register(name, instance(8001))
    client.hosts(name, [8001])
    client.register(name, instance(8002, ip="127.0.0.2")).expect("InstanceResponse")
    client.hosts(name, [8002])


@core
def test_batch_replaces_the_previous_batch_and_an_empty_one_clears(client, name):
    reply = client.batch(name, [instance(8001), instance(8002), instance(8003)]).expect("BatchInstanceResponse")
    assert reply["type"] == "batchRegisterInstance"
    assert_service_info(client.hosts(name, [8001, 8002, 8003]), name)
    client.batch(name, [instance(8002), instance(8004)]).expect("BatchInstanceResponse")
    client.hosts(name, [8002, 8004])
    client.batch(name, []).expect("BatchInstanceResponse")
    client.hosts(name, [])


@core
def test_deregister_removes_what_this_connection_holds_and_nothing_else(provider, client, name):
    provider.register(name, instance(8001))
    client.batch(name, [instance(8002), instance(8003)])
    client.hosts(name, [8001, 8002, 8003])
    assert client.deregister(name, instance(8001)).expect("InstanceResponse")["type"] == "deregisterInstance"
    client.hosts(name, [8001])


@core
def test_deregistering_what_is_absent_succeeds(client, name):
    client.deregister(name, instance(8001)).expect("InstanceResponse")


@core
def test_closing_a_connection_removes_its_instances_everywhere(provider, client, name):
    provider.register(name + "a", instance(8001))
    provider.batch(name + "b", [instance(8002), instance(8003)])
    client.register(name + "b", instance(8004))
    client.hosts(name + "a", [8001])
    client.hosts(name + "b", [8002, 8003, 8004])
    provider.close()
    closed = time.monotonic()
    client.hosts(name + "a", [])
    client.hosts(name + "b", [8004])
    assert time.monotonic() - closed < 10, "no timer is involved"


@core
def test_old_connection_closing_after_a_reconnect_leaves_the_new_registration(connect, client, name):
    old, new = connect("naming"), connect("naming")
    old.batch(name, [instance(8001), instance(8002)]).expect("BatchInstanceResponse")
    new.batch(name, [instance(8001), instance(8003)]).expect("BatchInstanceResponse")
    client.hosts(name, [8001, 8002, 8003])
    old.close()
    client.hosts(name, [8001, 8003])
    throughout(lambda: ports(client.lookup(name)["serviceInfo"]), lambda listed: listed == [8001, 8003])


# Refusals


@core
@pytest.mark.parametrize(
    "host",
    [
        instance(8001, clusterName="under_score"),
        instance(8001, metadata={"preserved.heart.beat.interval": "20000"}),
    ],
    ids=["cluster-name", "interval-above-timeout"],
)
def test_illegal_instance_is_an_error_response_400(client, name, host):
    assert_illegal(client.register(name, host))


@core
@pytest.mark.parametrize(
    "host", [instance(65536), instance(8001, metadata={"k": "v" * 1024})], ids=["port", "metadata-size"]
)
def test_parameter_check_is_a_typed_400(client, name, host):
    reply = client.register(name, host)
    assert (reply.type, reply["resultCode"], reply["errorCode"]) == ("InstanceResponse", 500, 400)


@core
def test_unknown_operation_is_an_error_response_400(client, name):
    assert_illegal(client.naming("InstanceRequest", name, type="renewInstance", instance=instance(8001)))


# Persistent instances


@core
def test_persistent_instance_outlives_its_connection(provider, client, name, open_port):
    host = instance(open_port(), ephemeral=False)
    assert provider.register(name, host, PERSISTENT).expect("InstanceResponse")["type"] == "registerInstance"
    assert client.hosts(name, [host["port"]])["hosts"][0]["ephemeral"] is False
    provider.close()
    throughout(lambda: ports(client.lookup(name)["serviceInfo"]), lambda listed: listed == [host["port"]])
    assert client.deregister(name, host, PERSISTENT).expect("InstanceResponse")["type"] == "deregisterInstance"
    client.hosts(name, [])


@core
def test_a_service_is_either_ephemeral_or_persistent(client, name, open_port):
    persistent = instance(open_port(), ephemeral=False)
    client.register(name + "e", instance(8001)).expect("InstanceResponse")
    client.register(name + "p", persistent, PERSISTENT).expect("InstanceResponse")
    assert_illegal(client.register(name + "e", persistent, PERSISTENT))
    assert_illegal(client.register(name + "p", instance(8001)))
    client.deregister(name + "p", persistent, PERSISTENT).expect("InstanceResponse")


# Subscribe and push


@core
def test_subscribe_returns_the_current_list(provider, client, name):
    provider.batch(name, [instance(8001), instance(8002, healthy=False), instance(8003, enabled=False)])
    client.hosts(name, [8001, 8002])
    info = client.subscribe(name).expect("SubscribeServiceResponse")["serviceInfo"]
    assert_service_info(info, name)
    assert ports(info) == [8001, 8002]


@core
def test_push_has_the_fields_that_sdks_require(provider, client, name):
    before = client.subscribe(name).expect("SubscribeServiceResponse")["serviceInfo"]
    assert before["hosts"] == []
    provider.register(name, instance(8001, metadata={"zone": "a"}))
    push = client.pushed(name, [8001])
    assert_types(push, requestId=str, headers=dict, serviceInfo=dict)
    assert None not in push.values()
    assert_service_info(push["serviceInfo"], name)
    assert push["serviceInfo"]["hosts"][0]["metadata"] == {"zone": "a"}
    assert push["serviceInfo"]["lastRefTime"] > before["lastRefTime"]


@core
def test_each_step_is_pushed_as_a_full_list_even_an_empty_one(connect, provider, client, name):
    second = connect("naming")
    client.subscribe(name)
    provider.register(name, instance(8001))
    client.pushed(name, [8001])
    second.register(name, instance(8002))
    client.pushed(name, [8001, 8002])
    provider.deregister(name, instance(8001))
    client.pushed(name, [8002])
    second.close()
    client.pushed(name, [])
    provider.register(name, instance(8003))
    client.pushed(name, [8003])


@core
def test_push_is_filtered_by_the_subscribers_clusters(connect, provider, client, name):
    everything = connect("naming")
    everything.subscribe(name)
    assert client.subscribe(name, clusters="b,a")["serviceInfo"]["clusters"] == "b,a"
    provider.batch(
        name, [instance(8001, clusterName="a"), instance(8002, clusterName="b"), instance(8003, clusterName="c")]
    )
    assert client.pushed(name, [8001, 8002])["serviceInfo"]["clusters"] == "b,a"
    assert everything.pushed(name, [8001, 8002, 8003])["serviceInfo"]["clusters"] == ""


@core
def test_unsubscribe_stops_the_pushes(provider, client, name):
    client.subscribe(name)
    provider.register(name, instance(8001))
    client.pushed(name, [8001])
    assert_service_info(client.subscribe(name, subscribe=False).expect("SubscribeServiceResponse")["serviceInfo"], name)
    provider.register(name, instance(8002))
    client.hosts(name, [8002])
    client.no_push(NOTIFY, lambda push: ports(push["serviceInfo"]) != [8001])


@core
def test_burst_of_changes_ends_with_a_push_of_the_last_state(provider, client, name):
    client.subscribe(name)
    for port in range(8001, 8051):
        provider.register(name, instance(port)).expect("InstanceResponse")
    last = client.pushed(name, [8050])["serviceInfo"]
    client.no_push(
        NOTIFY,
        lambda push: ports(push["serviceInfo"]) != [8050] and push["serviceInfo"]["lastRefTime"] >= last["lastRefTime"],
    )


@core
def test_unacknowledged_push_is_repeated_and_holds_up_nobody_else(connect, provider, client, name):
    deaf = connect("naming", auto_ack=False)
    deaf.subscribe(name)
    client.subscribe(name)
    provider.register(name, instance(8001))
    first = deaf.pushed(name, [8001])
    again = deaf.push(NOTIFY, lambda push: push.at > first.at + 2)
    assert ports(again["serviceInfo"]) == [8001]
    assert client.pushed(name, [8001]).at < again.at


# Service list


def service_page(client, namespace, page, size, group=GROUP):
    reply = client.naming("ServiceListRequest", "", group, namespace, pageNo=page, pageSize=size).expect(
        "ServiceListResponse"
    )
    assert_types(reply, count=int, serviceNames=list)
    return reply


@core
def test_service_list_pages_through_one_group(client, name):
    services = [f"s{n}" for n in range(5)]
    for service in services:
        client.register(service, instance(8001), namespace=name).expect("InstanceResponse")
    client.register("elsewhere", instance(8001), namespace=name, group="OTHER").expect("InstanceResponse")
    eventually(lambda: service_page(client, name, 1, 10, "OTHER"), lambda reply: reply["serviceNames"] == ["elsewhere"])
    pages = [service_page(client, name, page, 2) for page in (1, 2, 3)]
    assert [(page["count"], len(page["serviceNames"])) for page in pages] == [(5, 2), (5, 2), (5, 1)]
    assert sorted(service for page in pages for service in page["serviceNames"]) == services


@core
def test_service_list_of_an_unused_namespace_is_empty(client, name):
    reply = service_page(client, name, 1, 10)
    assert (reply["count"], reply["serviceNames"]) == (0, [])


@core
def test_service_list_takes_page_zero_as_dubbo_sends_it(client, name):
    client.register("only", instance(8001), namespace=name).expect("InstanceResponse")
    eventually(lambda: service_page(client, name, 0, 2**31 - 1), lambda reply: reply["serviceNames"] == ["only"])


# More than Nacos promises


@core
@beyond
def test_query_sees_an_acknowledged_registration_at_once(provider, client, name):
    for port in range(8001, 8051):
        provider.register(name, instance(port)).expect("InstanceResponse")
        assert ports(client.lookup(name)["serviceInfo"]) == [port]
    provider.deregister(name, instance(8050)).expect("InstanceResponse")
    assert ports(client.lookup(name)["serviceInfo"]) == []


@core
@beyond
def test_every_change_raises_last_ref_time(client, name):
    """Go and Python drop a list unless its lastRefTime is above the one they hold, even within one millisecond."""
    seen = [client.subscribe(name)["serviceInfo"]]
    for port in range(8001, 8301):
        client.register(name, instance(port)).expect("InstanceResponse")
        seen.append(client.lookup(name)["serviceInfo"])
    seen += [push["serviceInfo"] for push in client.drain() if push.type == NOTIFY]
    stamps = {}
    for info in seen:
        stamps.setdefault(tuple(ports(info)), []).append(info["lastRefTime"])
    assert len(stamps) == 301, "each state was read"
    in_order = [stamps[state] for state in sorted(stamps)]
    assert all(max(earlier) < min(later) for earlier, later in zip(in_order, in_order[1:], strict=False))


@core
@beyond
def test_push_takes_well_under_half_a_second(provider, client, name):
    client.subscribe(name)
    delays = []
    for port in range(8001, 8012):
        started = time.monotonic()
        provider.register(name, instance(port)).expect("InstanceResponse")
        delays.append(client.pushed(name, [port]).at - started)
    assert statistics.median(delays) < 0.2, delays


@core
@beyond
def test_empty_and_public_are_one_namespace(connect, provider, client, name):
    client.subscribe(name, namespace="").expect("SubscribeServiceResponse")
    provider.register(name, instance(8001), namespace="public").expect("InstanceResponse")
    connect("naming").register(name, instance(8002), namespace="").expect("InstanceResponse")
    for namespace in ("", "public"):
        client.hosts(name, [8001, 8002], namespace=namespace)
    client.pushed(name, [8001, 8002])

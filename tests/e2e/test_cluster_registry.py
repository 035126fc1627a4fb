"""The registry on several real processes, where sockets, sizes and clocks matter."""

import os
import re
import signal
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from nacos_grpc import Client, eventually, instance, throughout
from support import preload


def listed(member, service):
    return [each["port"] for each in member.instances(service)]


def await_everywhere(members, service, expected, timeout=20):
    for member in members:
        eventually(lambda member=member: listed(member, service), lambda seen: seen == expected, timeout)


def healthy_counts(member):
    """How many services have each number of healthy instances, leaving out the empty ones."""
    services = member.get("/v1/ns/catalog/services", params={"pageNo": 1, "pageSize": 500}).json()["serviceList"]
    return Counter(service["healthyInstanceCount"] for service in services if service["ipCount"] > 0)


@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=pytest.mark.soak)])
def test_500_services_of_one_client_survive_restarts_of_all_members(cluster, rounds):
    services = [f"service{n}" for n in range(500)]

    def provide(member):
        provider = Client(member, "naming")
        for service in services:
            provider.register(service, instance(1)).expect("InstanceResponse")
        return provider

    def await_counts(counts):
        for member in cluster:
            eventually(lambda member=member: healthy_counts(member), lambda seen: seen == counts)

    provider = provide(cluster[0])
    for number in range(rounds):
        # Every other round, the last to go still has the old copies to offer when the first is back.
        first, second, last = (cluster[(number + n) % 3] for n in range(3))
        for member in (first, second, last)[: 3 - number % 2]:
            member.kill()
        provider.close()
        second.launch()
        if number % 2:
            first.start()
            last.kill()
        cluster.launch()
        provider = provide(first.await_ready())
        cluster.start()
        await_counts({1: 500})
    provider.close()
    await_counts({})


@pytest.mark.soak
def test_a_restarted_member_has_50_mb_of_instances_when_it_is_ready(cluster):
    services = [f"service{n}" for n in range(50)]
    hosts = [instance(port, metadata={"filler": os.urandom(500).hex()}) for port in range(1, 1001)]
    with Client(cluster[0], "naming") as provider:
        for service in services:
            provider.batch(service, hosts).expect("BatchInstanceResponse")
        eventually(lambda: healthy_counts(cluster[2]) == {1000: 50})
        cluster[1].kill()
        assert healthy_counts(cluster[1].start()) == {1000: 50}
        copied = cluster[1].instances(services[-1])
        assert {host["port"]: host["metadata"] for host in copied} == {host["port"]: host["metadata"] for host in hosts}


@pytest.mark.soak
def test_a_client_that_vanishes_is_dropped_by_every_member(cluster, cleanup):
    here = Path(__file__).parent
    clients = {}
    for how in ("frozen", "unplugged"):
        command = [sys.executable, here / "vanishing_client.py", cluster[0].host, str(cluster[0].port), how]
        environment = {"PYTHONPATH": f"{here.parent}:{here.parent / 'conformance'}", "PYTHONDONTWRITEBYTECODE": "1"}
        clients[how] = cleanup.enter_context(subprocess.Popen(command, env=environment, stdin=subprocess.PIPE))
        cleanup.callback(clients[how].kill)
    for how, client in clients.items():
        await_everywhere(cluster, how, [1], timeout=60)
        client.stdin.close()
    for how, client in clients.items():
        assert os.waitid(os.P_PID, client.pid, os.WSTOPPED | os.WEXITED).si_status == signal.SIGSTOP
        await_everywhere(cluster, how, [], timeout=45)


@pytest.mark.soak
def test_probes_are_shared_and_move_when_a_member_dies(cluster, cleanup):
    targets = [cleanup.enter_context(socket.socket()) for _ in range(40)]
    for target in targets:
        target.bind(("127.0.0.1", 0))
        cluster[0].register("database", target.getsockname()[1], ephemeral="false")

    def probed_by(member, finding):
        return re.findall(rf"127.0.0.1:(\d+) of \S+ is {finding}", member.log)

    eventually(lambda: {port for each in cluster for port in probed_by(each, "failing")}, lambda s: len(s) == 40, 60)
    assert all(0 < len(set(probed_by(member, "failing"))) < 40 for member in cluster)

    cluster[0].kill()
    for target in targets:
        target.listen()
    eventually(
        lambda: {port for each in cluster.members[1:] for port in probed_by(each, "answering")},
        lambda found: len(found) == 40,
        60,
    )


@pytest.mark.parametrize("step_s", [86_400, -86_400])
def test_a_step_of_one_wall_clock_changes_nothing_that_clients_see(new_cluster, step_s):
    cluster = new_cluster(3)
    for member in cluster:
        preload(member, "stepped_clock", member.home / "step")
    stepped, others = cluster.start().leader(), cluster.followers()
    with Client(stepped, "naming") as subscriber:
        subscriber.subscribe("orders")
        for port in range(1, 10):
            stepped.register("orders", port)
        before = subscriber.pushed("orders", range(1, 10))["serviceInfo"]["lastRefTime"]
        await_everywhere(cluster, "orders", list(range(1, 10)))

        (stepped.home / "step").symlink_to(str(step_s))
        throughout(lambda: [len(listed(member, "orders")) for member in cluster] == [9] * 3, seconds=1)
        # Whichever clock stamped it, the later of two changes wins.
        for weight, member in enumerate([stepped, *others, stepped], 2):
            for port in range(1, 10):
                member.register("orders", port, weight=str(weight))
            for reader in cluster:
                eventually(lambda r=reader, w=weight: {each["weight"] for each in r.instances("orders")} == {w})
            member.publish("key", str(weight))
            assert [reader.read("key") for reader in cluster] == [str(weight)] * 3

        (stepped.home / "step").unlink()
        for port in range(2, 10):
            others[0].delete("/v1/ns/instance", params={"serviceName": "orders", "ip": "127.0.0.1", "port": port})
        await_everywhere(cluster, "orders", [1])
        assert subscriber.pushed("orders", [1])["serviceInfo"]["lastRefTime"] > before


@pytest.mark.parametrize("rolls", [1, pytest.param(20, marks=pytest.mark.soak)])
def test_after_a_rolling_restart_each_member_sees_what_each_registers(cluster, rolls):
    for roll in range(rolls):
        for member in cluster:
            member.restart()
        for port, member in enumerate(cluster, 1):
            member.register(f"service{roll}", port)
        await_everywhere(cluster, f"service{roll}", [1, 2, 3])

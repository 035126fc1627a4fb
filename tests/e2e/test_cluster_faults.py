"""The ways in which Nacos clusters have failed to come back, tried on real processes."""

import itertools
import shutil
import signal
import time

import pytest

from harness import await_writable
from nacos_grpc import Client, eventually, throughout
from support import GROUP, Ledger, await_voters, find_in_log, overwrite

ORDERS = list(itertools.permutations(range(3)))


@pytest.fixture
def ledger(cluster, cleanup):
    """Writes through every member are under way."""
    ledger = Ledger(seed=1)
    cleanup.callback(ledger.stop)
    ledger.start(*cluster)
    ledger.await_more()
    return ledger


@pytest.mark.parametrize("orders", [ORDERS[3:4], pytest.param(ORDERS, marks=pytest.mark.soak)], ids=["one", "every"])
def test_a_leader_returns_with_any_majority_after_kill_9(cluster, ledger, orders):
    for order, killed in itertools.product(orders, (2, 3)):
        members = [cluster[index] for index in order]
        for member in members[-killed:]:
            member.kill()
        for member in members[-killed:]:
            time.sleep(0.3)
            member.launch()
            if sum(each.running for each in cluster) >= 2:
                ledger.await_more()
    ledger.audit_all(cluster)


@pytest.mark.parametrize("wiped", [False, True])
def test_every_address_changes(cluster, ledger, wiped):
    ledger.stop()
    before = cluster[0].status()["clusterId"]
    for number, member in enumerate(cluster, 11):
        member.stop()
        member.host = f"127.0.0.{number}"
    for member in cluster:
        member.flags = ["--cluster", cluster.addresses]
    if wiped:
        shutil.rmtree(cluster[0].data_dir)
    ledger.audit_all(cluster.start())
    status = cluster[0].status()
    assert status["clusterId"] == before
    assert sorted(member["address"] for member in status["members"]) == cluster.addresses.split(",")


def test_a_member_with_damaged_files_refills_from_its_peers(cluster):
    for n in range(5):
        cluster[2].publish(f"key{n}", f"content number {n}")
    eventually(lambda: any(b"content number 4" in path.read_bytes() for path in cluster[2].data_dir.glob("log-*")))
    cluster[2].kill()
    overwrite(*find_in_log(cluster[2].data_dir, b"content number 1"), b"C")
    await_voters(cluster[2].start(), 3)
    assert "damaged" in cluster[2].log
    cluster[0].kill()
    await_writable(cluster[2])
    assert [cluster[2].read(f"key{n}") for n in range(5)] == [f"content number {n}" for n in range(5)]


def test_an_old_copy_catches_up_after_the_log_was_compacted(cluster):
    leader, behind = cluster.leader(), cluster.followers()[0]
    leader.publish("key", "old")
    behind.stop()
    copy = shutil.copytree(behind.data_dir, behind.home / "copy")
    await_voters(behind.start(), 3)
    behind.publish("key", "newer")
    behind.stop()
    # Past the 64 MiB of log that a member keeps for its peers.
    for n in range(80):
        eventually(lambda n=n: leader.try_publish(f"filler{n % 4}", str(n % 10) * 1_000_000).status_code == 200)
    leader.publish("key", "newest")
    shutil.rmtree(behind.data_dir)
    copy.rename(behind.data_dir)
    behind.start()
    reply = eventually(lambda: behind.get(f"/v1/cs/configs?dataId=key&group={GROUP}"), lambda r: r.status_code != 503)
    assert reply.text == "newest"
    assert "snapshot" in behind.log
    await_voters(behind, 3)


@pytest.mark.parametrize("pairs", [300, pytest.param(10_000, marks=pytest.mark.soak)])
def test_a_read_straight_after_a_publish_gives_the_new_value_on_every_member(cluster, cleanup, pairs):
    clients = [cleanup.enter_context(Client(member)) for member in cluster]
    for n, (writer, reader) in zip(range(pairs), itertools.cycle(itertools.product(clients, clients))):
        assert writer.publish("key", str(n)).ok
        assert reader.query("key")["content"] == str(n)


def test_a_member_that_was_paused_never_answers_older_than_a_notice(cluster):
    leader, slowed = cluster.leader(), cluster.followers()[0]
    leader.publish("key", "old")
    with Client(leader) as listener, Client(slowed) as reader:
        listener.listen("key", listener.query("key")["md5"])
        slowed.send_signal(signal.SIGSTOP)
        leader.publish("key", "new")
        listener.push("ConfigChangeNotifyRequest")
        slowed.send_signal(signal.SIGCONT)
        assert eventually(lambda: reader.query("key"), lambda reply: reply.ok)["content"] == "new"


def test_a_member_without_a_majority_stays_ready_and_serves_what_it_can(cluster):
    survivor = cluster[0]
    survivor.publish("key", "kept")
    cluster[1].kill()
    cluster[2].kill()
    assert survivor.try_publish("key", "refused").status_code == 503
    throughout(survivor.ready)
    reply = survivor.get(f"/v1/cs/configs?dataId=key&group={GROUP}")
    assert (reply.text, reply.headers["Nacre-Stale"]) == ("kept", "true")
    assert survivor.get(f"/v1/cs/configs?dataId=absent&group={GROUP}").status_code == 503
    survivor.register("orders", 8080)
    assert [instance["port"] for instance in survivor.instances("orders")] == [8080]


def test_sigterm_hands_over_the_leadership_and_asks_clients_to_move(cluster):
    leader, follower = cluster.leader(), cluster.followers()[0]
    with Client(leader) as client:
        leader.send_signal(signal.SIGTERM)
        client.push("ConnectResetRequest")
    assert leader.wait() == 0
    follower.publish("key", "value")

"""How real processes find each other, join, leave and are refused."""

import http.server
import json
import os
import pty
import random
import re
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from harness import ROOT, Server, await_writable, reserve_port, run_nacre
from nacos_grpc import eventually, throughout
from support import Ledger, await_voters, has_ipv6, listening_ports


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "secret"
    path.write_text("correct horse battery staple\n")
    return path


def command(server, *arguments, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    return run_nacre(server.binary, "cluster", *arguments, "--server", server.address, **options)


def addresses(server):
    return sorted(member["address"] for member in server.status()["members"])


def test_a_cluster_conf_gives_exactly_its_members_and_is_never_written(new_server, tmp_path):
    members = [new_server() for _ in range(3)]
    entries = [f"localhost:{member.port}" for member in members]
    lines = ["\ufeff#2024-05-01T10:00:00", "", f" {entries[0]} # first", "#127.0.0.1:1", ",".join(entries)]
    text = "\r\n".join(lines)
    path = tmp_path / "cluster.conf"
    path.write_bytes(text.encode())
    path.chmod(0o444)
    for member in members:
        member.launch(["serve", "--cluster-conf", path, "--port", member.port])
    for member in members:
        member.await_ready()
        await_voters(member, 3)
        assert addresses(member) == sorted(entries)
    assert path.read_bytes() == text.encode()


def test_nacos_member_list_forms_a_cluster(new_cluster, tmp_path):
    cluster = new_cluster(3)
    for member in cluster:
        listed = ",".join(f"{other.host}?raft_port=8807" for other in cluster)
        (member.home / "application.properties").write_text(
            f"server.port={member.port}\nnacos.member.list={listed}\nnacos.inetutils.ip-address={member.host}\n"
        )
        member.launch(["serve", "--config", "application.properties"])
    await_voters(cluster.start()[0], 3)


def test_an_address_server_gives_the_members(new_cluster, cleanup):
    cluster = new_cluster(3)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/nacos/serverlist" else 404)
            self.end_headers()
            self.wfile.write(cluster.addresses.replace(",", "\r\n").encode("utf-8-sig"))

    source = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=source.serve_forever, daemon=True).start()
    cleanup.callback(source.shutdown)
    url = f"http://127.0.0.1:{source.server_port}"

    cluster[0].flags = ["--address-server", f"{url}/wrong"]
    assert "status 404" in cluster[0].refused_start()
    assert not cluster[0].data_dir.exists()
    for member in cluster:
        member.flags = ["--address-server", f"{url}/nacos/serverlist"]
    await_voters(cluster.start()[0], 3)


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no ::1")
def test_a_cluster_forms_over_ipv6(new_server):
    members = [new_server(host="::1") for _ in range(3)]
    for member in members:
        member.flags = ["--cluster", ",".join(other.address for other in members)]
        member.launch()
    await_voters(members[0], 3)
    assert command(members[0], "transfer-leader", members[2].address).returncode == 0


def test_a_member_alone_serves_the_registry_and_names_who_is_missing(new_cluster):
    first, second, _ = new_cluster(3)
    first.start().register("orders", 8080)
    assert [instance["port"] for instance in first.instances("orders")] == [8080]
    assert first.try_publish("key", "value").status_code == 503
    result = command(first, "status")
    assert result.returncode == 6 and result.stdout.startswith("not writable")
    peer_port = f"{second.host}:{second.port + 1001}"
    assert f"{second.address} is unreachable: no link to the peer port {peer_port}" in result.stdout


def test_status_opens_with_a_verdict_and_tries_each_server(cluster):
    await_voters(cluster[0], 3)
    assert command(cluster[0], "status").stdout.startswith("writable, survives 1 failure\n")
    cluster[0].kill()
    status = lambda: run_nacre(cluster[0].binary, "cluster", "status", env={"NACRE_SERVER": cluster.addresses})
    result = eventually(status, lambda result: result.stdout.startswith("writable, survives 0 failures\n"))
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(rf"{cluster[0].address} +[0-9a-f]{{16}}  voter    down\n", result.stdout)

    result = command(cluster[0], "status", "--json")
    assert (result.returncode, result.stdout) == (6, "")
    assert f"cannot connect to {cluster[0].address}" in json.loads(result.stderr)["message"]


def test_a_standalone_server_with_a_secret_grows_while_it_serves(new_server, secret, cleanup):
    first = new_server("--cluster-secret-file", secret).start()
    assert listening_ports(first) == {first.port, first.port + 1000, first.port + 1001}
    ledger = Ledger(seed=1)
    cleanup.callback(ledger.stop)
    ledger.start(first)
    eventually(lambda: ledger.acknowledged >= 50)
    others = [new_server("--cluster-secret-file", secret, "--join", first.address).start() for _ in range(2)]
    await_voters(first, 3)
    ledger.stop()
    first.kill()
    await_writable(others[0])
    ledger.audit(others[0])
    await_voters(first.start(), 3)


def test_strangers_on_the_peer_port_get_nothing(new_cluster, new_server, secret, tmp_path):
    cluster = new_cluster(3, "--cluster-secret-file", secret).start()
    cluster[0].publish("key", "private")
    with socket.create_connection((cluster[0].host, cluster[0].port + 1001), timeout=20) as connection:
        connection.sendall(random.Random(1).randbytes(200))
        assert b"private" not in connection.makefile("rb").read()

    (tmp_path / "wrong").write_text("some other cluster's secret")
    for flags in (["--cluster-secret-file", tmp_path / "wrong"], []):
        stranger = new_server("--join", cluster[0].address, *flags)
        stranger.launch()
        eventually(lambda stranger=stranger: re.search(r"warn .*secret", stranger.log))
        assert stranger.get("/v1/cs/configs?dataId=key&group=DEFAULT_GROUP").status_code == 503
    assert addresses(cluster[0]) == cluster.addresses.split(",")


def test_a_member_of_another_cluster_is_refused_by_name(cluster, new_server):
    other = new_server().start()
    other.publish("key", "theirs")
    other_id = other.status()["clusterId"]
    other.stop()
    cluster[2].stop()
    cluster[2].data_dir = other.data_dir
    cluster[2].start()
    eventually(lambda: other_id in " ".join(cluster[0].status()["problems"]))
    assert cluster[0].read("key") is None


def test_changes_need_the_secret(new_cluster, secret, tmp_path):
    cluster = new_cluster(3, "--cluster-secret-file", secret).start()
    leader, follower = cluster.leader(), cluster.followers()[0]
    (tmp_path / "wrong").write_text("a guess")
    for change in (["transfer-leader", follower.address], ["remove", follower.address, "--yes"]):
        for flags in ([], ["--cluster-secret-file", tmp_path / "wrong"]):
            result = command(leader, *change, *flags)
            assert result.returncode == 5 and "secret" in result.stderr
    assert len(addresses(leader)) == 3

    (tmp_path / "saved-on-windows").write_text(f"\ufeff{secret.read_text().strip()}\r\n")
    flags = ["--cluster-secret-file", tmp_path / "saved-on-windows"]
    assert command(leader, "transfer-leader", follower.address, *flags).returncode == 0
    assert cluster.leader() is follower


def answer_on_terminal(server, answer, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, answer)
        return command(server, *arguments, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_a_removal_needs_consent_and_stops_the_member(cluster):
    leaving = cluster.leader()
    staying = cluster.followers()[0]
    assert command(staying, "remove", leaving.address).returncode == 2
    assert answer_on_terminal(staying, b"\n", "remove", leaving.address).returncode == 1
    assert command(staying, "remove", leaving.address, "--dry-run").stdout.startswith("would remove the ")
    for flag in ("--yes", "--dry-run"):
        assert command(staying, "remove", "127.0.0.99:1", flag).returncode == 3
    assert len(addresses(staying)) == 3

    assert answer_on_terminal(staying, b"y\n", "remove", leaving.status()["self"]).returncode == 0
    assert leaving.wait() == 1 and "removed" in leaving.log.splitlines()[-1]
    await_voters(staying, 2)


def test_recover_refuses_a_directory_that_is_in_use_absent_or_empty(server, tmp_path):
    recover = lambda path: run_nacre(server.binary, "cluster", "recover", "--yes", "--data-dir", path)
    assert f"in use by process {server.pid}" in recover(server.data_dir).stderr
    assert recover(tmp_path / "absent").returncode == 3 and not (tmp_path / "absent").exists()
    (tmp_path / "empty").mkdir()
    assert recover(tmp_path / "empty").returncode == 1


def test_a_recovered_survivor_keeps_its_data_and_refuses_its_former_peers(cluster):
    survivor, former, lost = cluster
    survivor.publish("key", "kept")
    for member in cluster:
        member.kill()
    assert run_nacre(survivor.binary, "cluster", "recover", "--yes", "--data-dir", survivor.data_dir).returncode == 0
    await_voters(survivor.start(), 1)
    survivor.publish("key2", "new")
    former.launch()
    lost.launch()
    await_writable(former.await_ready())
    throughout(lambda: (survivor.read("key"), survivor.read("key2"), former.read("key2")) == ("kept", "new", None))


def test_make_cluster_starts_three_members_and_ctrl_c_stops_them(binary, tmp_path, cleanup):
    ports = [cleanup.enter_context(reserve_port()) for _ in range(3)]
    settings = {
        "CLUSTER_PORTS": " ".join(map(str, ports)),
        "CLUSTER_HOME": str(tmp_path),
        "CLUSTER_BINARY": str(binary),
    }
    with (tmp_path / "output").open("w") as output:
        script = subprocess.Popen(
            [ROOT / "tests/scripts/cluster"], env=os.environ | settings, stdout=output, stderr=output, process_group=0
        )
    try:
        await_voters(Server(binary, tmp_path, "127.0.0.1", ports[2]), 3)
    finally:
        os.killpg(script.pid, signal.SIGINT)
    assert script.wait(30) == 0
    members = re.findall(r"\| process (\d+)", (tmp_path / "output").read_text())
    assert len(members) == 3 and not any(Path("/proc", pid).exists() for pid in members)

"""TLS between members, and a new cluster secret, on clusters that are serving."""

import re
import signal
import socket
import ssl

import pytest

from harness import run_nacre
from harness.certificates import new_authority
from nacos_grpc import eventually
from support import Ledger, await_voters

OLD, NEW = "the secret that has leaked", "a secret that base64 wrapped\nover two lines"


@pytest.fixture
def ca(tmp_path):
    return new_authority(tmp_path)


@pytest.fixture
def ledger(cleanup):
    made = Ledger(seed=1)
    cleanup.callback(made.stop)
    return made


def peer_flags(ca, identity):
    return ["--peer-tls-ca", ca.cert, "--peer-tls-cert", identity.cert, "--peer-tls-key", identity.key]


def test_a_serving_cluster_moves_to_tls_member_by_member(cluster, ca, ledger):
    flags = peer_flags(ca, ca.issue("member", "extendedKeyUsage=serverAuth"))
    ledger.start(*cluster)
    for mode in ("optional", "required"):
        for member in cluster:
            member.flags = ["--cluster", cluster.addresses, *flags, "--peer-tls", mode]
            member.restart()
            await_voters(member, 3)
            ledger.await_more(10)
        assert ("dialling it in plain text" in cluster[0].log) == (mode == "optional")
    ledger.audit_all(cluster)


def test_only_a_member_with_a_trusted_certificate_joins(new_server, ca, tmp_path):
    (tmp_path / "secret").write_text(OLD)
    common = ["--cluster-secret-file", tmp_path / "secret"]
    own = ca.issue("member")
    first = new_server(*common, *own.flags, "--peer-tls-ca", ca.cert)
    first.ca = ca.cert
    first.start().publish("key", "x" * 2_000_000)
    other = new_authority(tmp_path, "other")
    for flags, cause in [
        ([], "it closed the connection"),
        (peer_flags(ca, other.issue("stranger")), "alert unknown ca"),
        (peer_flags(ca, ca.issue("client", "extendedKeyUsage=clientAuth")), "alert unsupported certificate"),
        ([*peer_flags(other, own), "--peer-tls", "optional"], "its certificate is refused"),
        ([*peer_flags(ca, own), "--peer-tls-name", "elsewhere.test"], "hostname mismatch"),
    ]:
        stranger = new_server(*common, "--join", first.address, *flags)
        stranger.launch()
        eventually(lambda s=stranger: s.log, lambda log, cause=cause: cause in log and "no link to the peer" in log)
        assert ("the TLS handshake failed" in stranger.log) == bool(flags)
        assert "dialling it in plain text" not in stranger.log
        stranger.stop()
    assert "it speaks plain text, and this port takes only TLS" in first.log
    anonymous = ssl.create_default_context(cafile=ca.cert)
    with (
        socket.create_connection((first.host, first.port + 1001), timeout=20) as plain,
        anonymous.wrap_socket(plain, server_hostname=first.host) as connection,
        pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"),
    ):
        connection.recv(1)

    second = new_server(*common, "--join", first.address, *peer_flags(ca, own)).start()
    eventually(lambda: len(first.status()["members"]) == 2)
    assert second.read("key") == "x" * 2_000_000


def test_members_link_once_their_certificate_names_them(new_cluster, ca):
    own = ca.issue("member", names="DNS:members.test")
    cluster = new_cluster(2, *peer_flags(ca, own))
    cluster[0].flags += ["--peer-tls-name", "members.test"]
    cluster.launch()
    eventually(lambda: "IP address mismatch" in cluster[1].log)
    assert "mismatch" not in cluster[0].log

    new_authority(ca.cert.parent, "other").issue("member")
    cluster[0].send_signal(signal.SIGHUP)
    eventually(lambda: re.search("keeping the previous TLS files for peers: .*members that trust", cluster[0].log))
    ca.issue("member", names="DNS:members.test,IP:127.0.0.1")
    eventually(lambda: "linked to the peer port" in cluster[1].log)
    cluster.start()


def proves(member, secret, tmp_path):
    """Asks the leader to hand over to itself, which changes nothing."""
    (tmp_path / "shown").write_text(secret)
    flags = ["--server", member.address, "--cluster-secret-file", tmp_path / "shown"]
    result = run_nacre(member.binary, "cluster", "transfer-leader", member.address, *flags)
    assert result.returncode in (0, 5), result.stderr
    return result.returncode == 0


def test_the_secret_is_rotated_without_a_failed_write(new_cluster, new_server, ledger, tmp_path):
    cluster = new_cluster(3, "--cluster-secret-file", "secret")
    for member in cluster:
        (member.home / "secret").write_text(OLD)
    leader = cluster.start().leader()
    term = leader.status()["term"]
    ledger.start(*cluster)

    (leader.home / "secret").write_text(NEW)
    eventually(lambda: re.search("keeping the previous cluster secret: .* would cut this member off", leader.log))
    steps = [(f"{OLD}\naccept: {NEW}\n", True), (f"{NEW}\r\n\r\nAccept:{OLD}\r\n", True), (NEW, False)]
    for number, (text, takes_old) in enumerate(steps, 1):
        for member in cluster:
            (member.home / "secret").write_text(text)
            member.send_signal(signal.SIGHUP)
            eventually(lambda m=member, number=number: m.log.count("read the cluster secret again") == number)
            ledger.await_more(10)
        assert proves(leader, NEW, tmp_path) and proves(leader, OLD, tmp_path) == takes_old
    ledger.stop()
    assert ledger.failed == 0 and leader.status()["term"] == term
    assert not any("leaked" in member.log or "base64" in member.log for member in cluster)

    (tmp_path / "old").write_text(OLD)
    stranger = new_server("--join", leader.address, "--cluster-secret-file", tmp_path / "old")
    stranger.launch()
    eventually(lambda: "it has another cluster secret" in stranger.log)
    stranger.stop()
    cluster[0].stop()
    (cluster[0].home / "secret").write_text(f"{OLD}\naccept: {NEW}")  # a member that starts takes both at once
    cluster[0].start()
    ledger.audit_all(cluster)

#!/usr/bin/env python3
"""Runs a command against new servers, and fails if it does or if they do not then stop cleanly.

In the command, {servers} stands for their addresses, {follower} for that of one that does not lead (if there are
several), and {restart} for a shell command that restarts each in turn. With --tls, {ca}, {cert} and {key} stand for
the authority and for a client's files.
"""

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from harness import ROOT, Cluster, reserve_port
from harness.certificates import new_authority


def serve_restarts(cluster: Cluster, asked: Path, answered: Path) -> None:
    while True:
        asked.read_text()
        outcome = "failed"
        try:
            for member in cluster:
                member.stop()
                cluster.start()
            outcome = "done"
        finally:
            answered.write_text(outcome)


def offer_restart(cluster: Cluster, home: Path) -> str:
    """The servers stay this process's children, so the shell command asks it, through two named pipes."""
    asked, answered = home / "asked", home / "answered"
    os.mkfifo(asked)
    os.mkfifo(answered)
    threading.Thread(target=serve_restarts, args=(cluster, asked, answered), daemon=True).start()
    return f"echo >{shlex.quote(str(asked))} && grep -q done {shlex.quote(str(answered))}"


def secure(cluster: Cluster, home: Path, how: str) -> dict[str, str]:
    """Turns TLS on between the members, and for clients: on both ports, or by Nacos's keys with certificates."""
    ca = new_authority(home)
    own, client = ca.issue("member"), ca.issue("client")
    keys = {
        "enableTls": "true",
        "compatibility": "false",
        "mutualAuthEnable": "true",
        "certChainFile": f"file:{own.cert}",
        "certPrivateKey": f"file:{own.key}",
        "trustCollectionCertFile": f"file:{ca.cert}",
    }
    file = home / "application.properties"
    file.write_text("".join(f"nacos.remote.server.rpc.tls.{key}={value}\n" for key, value in keys.items()))
    for member in cluster:
        member.flags += ["--peer-tls-ca", ca.cert, *(["--config", file] if how == "mutual" else own.flags)]
        member.ca, member.identity = ca.cert, client
    return {"{ca}": str(ca.cert), "{cert}": str(client.cert), "{key}": str(client.key)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/nacre")
    parser.add_argument("--members", type=int, default=1)
    parser.add_argument("--admin-password", help="turns authentication on, and makes the user nacos")
    parser.add_argument("--tls", choices=["required", "mutual"])
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory(prefix="nacre-") as home,
        reserve_port() as port,
        contextlib.closing(Cluster(options.binary.resolve(), Path(home), port, options.members)) as cluster,
    ):
        words = secure(cluster, Path(home), options.tls) if options.tls else {}
        cluster.start_guarded(options.admin_password) if options.admin_password else cluster.start()
        words |= {
            "{servers}": cluster.addresses,
            "{follower}": (cluster.followers() if options.members > 1 else cluster.members)[0].address,
            "{restart}": offer_restart(cluster, Path(home)),
        }
        code = subprocess.call([words.get(word, word) for word in options.command])
        for member in cluster if code != 0 else ():
            print(f"The log of {member} ends:", *member.log.splitlines()[-20:], sep="\n  ", file=sys.stderr)
        return code


if __name__ == "__main__":
    sys.exit(main())

"""A full disk refuses writes, serves reads and recovers alone."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from nacos_grpc import Client, eventually, throughout
from support import GROUP, FaultyDisk

CONTENT = "x" * 100_000


class SmallFileSystem:
    """A real one, in a mount namespace that lasts as long as `cat` does. It has FaultyDisk's switch."""

    def __init__(self, server, cleanup):
        script = 'mount -t tmpfs -o size=96m nacre "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, server.home]
        holder = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        if not holder.stdout.readline():
            pytest.skip("this machine allows no user namespaces")
        self.root = Path(f"/proc/{holder.pid}/root{server.home}")
        server.data_dir = self.root / "data"

    def set(self, name):
        with (self.root / name).open("ab", buffering=0) as ballast, contextlib.suppress(OSError):
            while True:
                ballast.write(bytes(1 << 20))

    def clear(self, name):
        (self.root / name).unlink()


@pytest.fixture(params=["tmpfs", "preloaded"])
def fillable(request, new_server, cleanup):
    """A server that holds "old", and its disk."""
    server = new_server()
    disk = SmallFileSystem(server, cleanup) if request.param == "tmpfs" else FaultyDisk(server)
    cleanup.callback(server.close)
    server.start().publish("key", "old")
    return server, disk


def use_up_the_log(server):
    """Returns how many configs fitted in the space that the log had prepared."""
    stored = 0
    while (reply := server.try_publish(f"filler{stored}", CONTENT)).status_code == 200:
        stored += 1
        assert stored < 1000
    assert reply.status_code == 503 and "full" in reply.text, reply.text
    return stored


def test_a_full_disk_refuses_writes_serves_reads_and_recovers_alone(fillable):
    server, disk = fillable
    disk.set("full")
    stored = use_up_the_log(server)
    with Client(server) as client:
        assert "full" in client.publish("refused", CONTENT)["message"]
        throughout(lambda: server.read("key") == client.query("key")["content"] == "old", seconds=1.5)
    server.register("still-served", 1)
    assert "No space left on device" in server.log

    disk.clear("full")
    eventually(lambda: server.try_publish("after", CONTENT).status_code == 200)
    server.kill()
    server.start()
    assert [server.read(f"filler{n}") for n in range(stored + 1)] == [CONTENT] * stored + [None]
    assert server.read("refused") is None


def test_a_config_is_deleted_on_a_full_disk(fillable):
    server, disk = fillable
    disk.set("full")
    use_up_the_log(server)
    eventually(lambda: server.try_publish("small", "x").status_code == 503)
    assert server.delete("/v1/cs/configs", params={"dataId": "key", "group": GROUP}).text == "true"
    server.kill()
    disk.clear("full")
    assert server.start().read("key") is None


def test_a_field_of_an_override_is_deleted_on_a_full_disk(fillable):
    server, disk = fillable
    at = {"serviceName": "orders", "ip": "127.0.0.1", "port": 81}
    server.register("orders", 81)
    assert server.put("/v1/ns/instance", params={**at, "weight": 5}).text == "ok"
    disk.set("full")
    use_up_the_log(server)
    eventually(lambda: server.try_publish("small", "x").status_code == 503)
    assert server.delete("/nacre/overrides", params={**at, "fields": "weight"}).status_code == 200
    assert [instance["weight"] for instance in server.instances("orders")] == [1]
    disk.clear("full")


@pytest.mark.parametrize("log_is_used_up", [False, True])
def test_a_server_restarts_on_a_full_disk_with_all_that_it_acknowledged(fillable, log_is_used_up):
    server, disk = fillable
    disk.set("full")
    stored = use_up_the_log(server) if log_is_used_up else 0
    for end in (server.kill, server.stop):
        end()
        assert server.start().read("key") == "old"
        assert [server.read(f"filler{n}") for n in range(stored)] == [CONTENT] * stored
    disk.clear("full")
    eventually(lambda: server.try_publish("after", CONTENT).status_code == 200)


def test_a_first_start_on_a_full_disk_says_so_and_works_once_there_is_room(new_server, cleanup):
    server = new_server()
    disk = SmallFileSystem(server, cleanup)
    cleanup.callback(server.close)
    disk.set("full")
    assert "No space left on device; make room" in server.refused_start()
    disk.clear("full")
    server.start().publish("key", "value")


def test_a_file_size_limit_is_a_full_disk_and_no_fatal_signal(new_server):
    server = new_server()
    server.prefix = ["prlimit", f"--fsize={8 << 20}"]
    server.start().publish("key", "old")
    assert server.try_publish("large", "x" * (9 << 20)).status_code == 503
    assert server.read("key") == "old"

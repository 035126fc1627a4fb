"""A data directory that cannot be used stops the start with the cause and the remedy, and is left as it was."""

import os
import shutil

import pytest

from support import find_in_log, fingerprint, overwrite


@pytest.fixture
def stopped(server):
    for n in range(5):
        server.publish(f"key{n}", f"content number {n}")
    server.stop()
    return server


def refusal(server):
    before = fingerprint(server.data_dir)
    message = server.refused_start()
    assert fingerprint(server.data_dir) == before
    return message


def test_a_second_server_is_told_who_has_the_directory(server, new_server):
    server.publish("key", "kept")
    second = new_server()
    second.data_dir = server.data_dir
    expected = f"nacre: {server.data_dir} is in use by process {server.pid}; stop it or pass another --data-dir"
    assert second.refused_start() == expected
    assert server.read("key") == "kept"
    server.stop()
    assert second.start().read("key") == "kept"


@pytest.mark.parametrize("name", [".", "identity", "checkpoint.mdb", "log-*"])
def test_what_cannot_be_read_never_gives_an_empty_server(stopped, name):
    if os.geteuid() == 0:
        stopped.prefix = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    path = stopped.data_dir if name == "." else min(stopped.data_dir.glob(name))
    before, mode = fingerprint(stopped.data_dir), path.stat().st_mode
    path.chmod(0)
    message = stopped.refused_start()
    path.chmod(mode)
    assert str(path) in message and "Permission denied" in message
    assert fingerprint(stopped.data_dir) == before
    assert stopped.start().read("key4") == "content number 4"


def test_a_file_in_place_of_the_directory_is_named(new_server):
    server = new_server()
    server.data_dir.write_text("mine")
    assert "Not a directory" in server.refused_start()
    assert server.data_dir.read_text() == "mine"


@pytest.mark.parametrize("folder", ["derby-data", "protocol/raft"])
def test_the_directory_of_nacos_never_gives_an_empty_server(new_server, folder):
    server = new_server()
    (server.data_dir / folder).mkdir(parents=True)
    assert "holds the data of Nacos, which Nacre does not read; pass another --data-dir" in refusal(server)


def test_damage_in_the_middle_of_the_log_is_reported_and_never_skipped(server):
    for n in range(5):
        server.publish(f"key{n}", f"content number {n}")
    server.kill()
    segment, offset = find_in_log(server.data_dir, b"content number 2")
    overwrite(segment, offset, b"C")
    message = refusal(server)
    assert f"{segment} is damaged" in message and str(offset - offset % 4096) in message and "backup" in message


@pytest.mark.parametrize("damage", ["garbage", "truncated", "empty"])
@pytest.mark.parametrize("name", ["identity", "checkpoint.mdb", "log-*"])
def test_a_damaged_file_is_named(stopped, name, damage):
    path = min(stopped.data_dir.glob(name))
    size = path.stat().st_size
    path.write_bytes({"garbage": b"\xa5" * size, "truncated": path.read_bytes()[: size // 2], "empty": b""}[damage])
    assert str(path) in refusal(stopped)


@pytest.mark.parametrize("name", ["identity", "checkpoint.mdb", "log-*"])
def test_a_missing_file_never_gives_an_empty_server(stopped, name):
    for path in stopped.data_dir.glob(name):
        path.unlink()
    assert str(stopped.data_dir) in refusal(stopped)


@pytest.mark.parametrize("name", ["identity", "log-*"])
def test_a_newer_format_is_refused_by_name(stopped, name):
    path = min(stopped.data_dir.glob(name))
    overwrite(path, 8, (77).to_bytes(4) + (77 ^ 0xFFFFFFFF).to_bytes(4))
    message = refusal(stopped)
    assert str(path) in message and "format 77" in message and "newer release" in message


def test_the_same_data_serves_on_another_address_and_from_another_path(server, new_server):
    server.publish("key", "kept")
    server.register("database", 5432, ephemeral="false")
    server.stop()
    moved = new_server(host="127.0.0.9")
    shutil.move(server.data_dir, moved.data_dir)
    moved.start().publish("more", "written")
    assert moved.read("key") == "kept"
    assert [instance["port"] for instance in moved.instances("database")] == [5432]
    assert [member["address"] for member in moved.status()["members"]] == [moved.address]

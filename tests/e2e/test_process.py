"""The server as a process: its command line, settings, logs, signals, ports and limits."""

import contextlib
import http.client
import json
import re
import resource
import signal
import socket
import subprocess
from urllib.parse import urlencode

import pytest
import requests

from harness import run_nacre
from nacos_grpc import Client, eventually
from support import GROUP, FaultyDisk, Ledger, descriptor_count, has_ipv6, listening_ports


def test_the_first_lines_say_where_it_listens_and_where_its_data_is(server):
    first, second, *_ = server.log.splitlines()
    assert re.match(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z info ", first)
    assert f"http://{server.address}/nacos" in first and f"{server.host}:{server.port + 1000}" in first
    assert second.endswith(f"data is in {server.data_dir}")


def test_the_default_data_directory_is_in_the_working_directory(new_server):
    server = new_server()
    server.start(["serve", "--port", server.port])
    assert (server.home / "data/identity").exists()


def test_the_json_log_is_json_to_its_last_line(new_server):
    server = new_server("--log-format", "json", "--log-level", "debug").start()
    rival = new_server("--log-format", "json")
    rival.data_dir = server.data_dir
    assert json.loads(rival.refused_start())["level"] == "error"
    server.stop()
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert all(line.keys() == {"time", "level", "message"} for line in lines)
    assert lines[-1]["message"] == "stopped"


def test_a_higher_level_quiets_the_log(new_server):
    server = new_server("--log-level", "warn").start()
    server.publish("key", "value")
    server.stop()
    assert server.log == ""


def test_it_serves_with_its_standard_descriptors_closed(new_server):
    server = new_server()
    server.prefix = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    server.start().publish("key", "kept")
    server.restart()
    assert server.read("key") == "kept"


def test_it_outlives_the_reader_of_its_log(new_server):
    server = new_server()
    server.prefix = ["bash", "-c", 'exec 2> >(true); wait $!; exec "$@"', "bash"]
    server.start().stop()


@contextlib.contextmanager
def posted(server, path, form, **headers):
    """A request that the server has read: it has since answered a later connection. Yields a way to get the reply."""
    with contextlib.closing(http.client.HTTPConnection(server.address, timeout=30)) as connection:
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection.request("POST", f"/nacos{path}", urlencode(form).encode(), headers)
        assert server.ready() and server.ready()
        yield connection.getresponse


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_drains_and_exits_0_with_clients_connected(server, number):
    form, headers = {"Listening-Configs": f"key\2{GROUP}\2\1"}, {"Long-Pulling-Timeout": "60000"}
    with (
        Client(server),
        socket.create_connection((server.host, server.port)),
        posted(server, "/v1/cs/configs/listener", form, **headers) as reply,
    ):
        server.send_signal(number)
        server.process.send_signal(number)
        assert server.wait() == 0
        assert reply().status == 200


def test_sigterm_answers_a_write_that_is_under_way(new_server, cleanup):
    server = new_server()
    disk = FaultyDisk(server)
    cleanup.callback(disk.clear, "hold")
    server.start()
    disk.set("hold")
    with posted(server, "/v1/cs/configs", {"dataId": "key", "group": GROUP, "content": "last words"}) as reply:
        server.send_signal(signal.SIGTERM)
        eventually(lambda: not server.ready())
        disk.clear("hold")
        assert reply().read() == b"true"
    assert server.wait() == 0
    assert server.start().read("key") == "last words"


def test_sigterm_under_load_loses_nothing(server, cleanup):
    ledger = Ledger(seed=1)
    cleanup.callback(ledger.stop)
    ledger.start(server)
    eventually(lambda: ledger.acknowledged >= 100)
    server.stop()
    ledger.stop()
    ledger.audit(server.start())


def test_either_port_speaks_both_protocols_and_there_is_no_third(server):
    server.publish("key", "value")
    with Client(server, port=server.port) as client:
        assert client.query("key")["content"] == "value"
    with requests.Session() as session:
        session.trust_env = False
        url = f"http://{server.host}:{server.port + 1000}/nacos/v1/cs/configs?dataId=key&group={GROUP}"
        assert session.get(url).text == "value"
    assert listening_ports(server) == {server.port, server.port + 1000}
    assert "+ 1000" in server.log


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_port_that_is_taken_is_named(new_server, offset):
    server = new_server()
    with socket.create_server((server.host, server.port + offset)):
        message = server.refused_start()
    assert f"{server.host}:{server.port + offset}" in message and "already in use" in message


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no ::1")
def test_it_serves_over_ipv6(new_server):
    server = new_server(host="::1").start()
    server.publish("key", "value")
    assert server.read("key") == "value"
    assert f"http://[::1]:{server.port}/nacos" in server.log


def test_it_raises_its_soft_limit_on_open_files(new_server):
    server = new_server()
    server.prefix = ["prlimit", "--nofile=100:900"]
    assert resource.prlimit(server.start().pid, resource.RLIMIT_NOFILE) == (900, 900)


def test_a_crowd_of_connections_cannot_starve_the_data_directory(new_server):
    server = new_server()
    server.prefix = ["prlimit", "--nofile=160"]
    with Client(server.start()) as client, contextlib.ExitStack() as crowd:
        for _ in range(300):
            crowd.enter_context(socket.create_connection((server.host, server.port)))
        eventually(lambda: "turning connections away" in server.log)
        segments = set(server.data_dir.glob("log-*"))
        for n in range(8):
            assert client.publish(f"key{n}", "x" * (1 << 20)).ok
        assert set(server.data_dir.glob("log-*")) - segments
    eventually(server.ready)


def test_it_survives_running_out_of_descriptors(server):
    limit = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (descriptor_count(server) + 10, limit[1]))
    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(socket.create_connection((server.host, server.port), 20)) for _ in range(50)]
        assert crowd[-1].recv(1) == b""
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, limit)
    eventually(server.ready)


NACOS_FILE = """\ufeff# Shaped like the file that Nacos ships\r
server.servlet.contextPath=/registry\r
server.port = {port}\r
# spring.sql.init.platform=mysql\r
db.pool.config.maximumPoolSize=20\r
nacos.core.auth.enabled=false\r
nacos.core.auth.admin.enabled=true\r
nacos.core.auth.plugin.nacos.token.secret.key=\r
db.password=not-for-the-log\r
nacos.security.ignore.urls=/,\\\r
    /**/*.css\r
"""


def test_a_nacos_properties_file_is_honoured_and_its_other_keys_are_listed_once(new_server):
    server = new_server()
    (server.home / "application.properties").write_text(NACOS_FILE.format(port=server.port))
    server.env["NACRE_DATA_DIR"] = "elsewhere"
    server.launch(["serve", "--config", "application.properties"])
    eventually(lambda: "ignoring keys" in server.log)
    assert server.get("/../registry/v1/console/health/liveness").status_code == 200
    assert server.get("/v1/console/health/liveness").status_code == 404
    assert (server.home / "elsewhere/identity").exists()
    assert server.log.count("db.pool.config.maximumPoolSize") == 1 and "not-for-the-log" not in server.log
    assert server.get("/../registry/v3/admin/cs/config/list").status_code == 403


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--prot", "1"], "did you mean --port?"),
        (["serve", "--port", "99999"], "is not between 1 and 64534"),
        (["serve", "--config", "mysql.properties"], "mysql.properties line 1: spring.sql.init.platform"),
        (["serve", "--cluster", "127.0.0.1:1,127.0.0.2:1"], "cannot tell which member"),
        (["sevre"], "did you mean nacre serve?"),
        (["cluster", "stat"], "did you mean nacre cluster status?"),
        (["cluster", "status", "--server", "ftp://localhost"], "is not HOST:PORT"),
        (["cluster", "remove"], "name the member"),
        (["cluster"], "transfer-leader"),
        ([], "Usage: nacre COMMAND"),
    ],
)
def test_a_wrong_call_exits_2_names_the_cause_and_creates_nothing(binary, tmp_path, arguments, cause):
    (tmp_path / "mysql.properties").write_text("spring.sql.init.platform=mysql\n")
    result = run_nacre(binary, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("command", ["cluster status --server", "serve --address-server"])
@pytest.mark.parametrize("url", ["http://ann:hunter2@127.0.0.1:1/x", "ann:hunter2/3@127.0.0.1:1"])
def test_a_password_in_a_url_is_refused_and_not_shown(binary, tmp_path, command, url):
    result = run_nacre(binary, *command.split(), url, cwd=tmp_path)
    assert result.returncode == 2 and "takes no user or password" in result.stderr and "hunter2" not in result.stderr


def test_help_and_version_go_to_standard_output(binary):
    assert re.fullmatch(r"nacre \d+\.\d+\.\d+\n", run_nacre(binary, "--version").stdout)
    for arguments, expected in {"--help": "serve", "serve -h": "--data-dir", "help cluster remove": "--yes"}.items():
        result = run_nacre(binary, *arguments.split())
        assert (result.returncode, result.stderr) == (0, "") and expected in result.stdout
    with open("/dev/full", "w") as full:
        assert subprocess.run([binary, "version"], stdout=full, stderr=subprocess.DEVNULL, check=False).returncode == 1

"""Authentication on the real binary. The conformance cases cover Nacos's own behaviour; these cover what Nacre adds."""

import base64
import hmac
import json
import os
import stat
import time

import pytest

from accounts import ADMIN_PASSWORD, Caller, guarded
from harness import run_nacre
from nacos_grpc import Client, eventually, instance

CONFIG = {"dataId": "a", "group": "DEFAULT_GROUP"}
NACOS_HASH = "$2a$10$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvUu"  # of "nacos", as Nacos 1.x shipped it


def read_status(server, token, **options):
    return server.get("/v1/cs/configs", params={**CONFIG, "accessToken": token}, **options).status_code


def login(server, username, password):
    return server.post("/v1/auth/login", data={"username": username, "password": password})


def sign(key, claims, algorithm="HS256"):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    content = encode(json.dumps({"alg": algorithm}).encode()) + b"." + encode(json.dumps(claims).encode())
    return (content + b"." + encode(hmac.digest(key, content, "sha" + algorithm[2:]))).decode()


@pytest.fixture
def admin(new_server):
    return guarded(new_server("--auth", "--prometheus-discovery"))


def test_each_cluster_has_its_own_key_which_survives_a_restart(new_server, admin):
    stranger = guarded(new_server("--auth", "--token-seconds", 2))
    assert read_status(admin.server, stranger.token) == 403
    assert read_status(stranger.server, admin.token) == 403
    eventually(lambda: "token expired" in stranger.get("/v1/cs/configs", params=CONFIG).text)
    admin.server.kill()
    assert read_status(admin.server.start(), admin.token) == 404


def test_a_key_from_nacos_keeps_its_tokens_valid(new_server):
    key, server = b"a key of forty-eight bytes, that only we know of", new_server("--config", "nacos.properties")
    (server.home / "nacos.properties").write_text(
        f"nacos.core.auth.enabled=true\nnacos.core.auth.plugin.nacos.token.secret.key={base64.b64encode(key).decode()}"
    )
    guarded(server)
    claims = {"sub": "nacos", "exp": int(time.time()) + 3600}
    assert read_status(server, sign(key, claims, "HS384")) == 404
    assert read_status(server, sign(key, {**claims, "sub": "nobody"})) == 403
    assert read_status(server, sign(key, {**claims, "exp": 1})) == 403
    assert read_status(server, sign(b"", claims)) == 403


def test_a_user_comes_over_from_nacos_by_hash(admin):
    assert admin.post("/v1/auth/users", data={"username": "old", "passwordHash": NACOS_HASH}).ok
    assert login(admin.server, "old", "nacos").ok
    assert admin.post("/v1/auth/users", data={"username": "bad", "passwordHash": "nacos"}).status_code == 400


@pytest.mark.parametrize("password", ["a+b", "100%", "a&b=c", " two words ", "%2B", "密码🔑"])
def test_a_password_is_decoded_exactly_once(admin, password):
    admin.add_user("ann", password=password)
    for place in ("params", "data"):
        assert admin.server.post("/v1/auth/login", **{place: {"username": "ann", "password": password}}).ok
    assert admin.server.get("/v3/admin/core/namespace/list", auth=(b"ann", password.encode())).ok
    assert login(admin.server, "ann", password.replace("+", " ").replace("%2B", "+").strip() + "x").status_code == 403
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    broken = admin.server.post("/v1/auth/login", data="username=ann&password=100%", headers=form)
    assert broken.status_code == 400 and "password" in broken.text and "100" not in broken.text


def test_a_user_changes_their_own_password_with_the_old_one(admin):
    ann = admin.add_user("ann", password="old")
    assert ann.put("/v1/auth/users/password", data={"oldPassword": "wrong", "newPassword": "x"}).status_code == 403
    assert ann.put("/v1/auth/users/password", data={"oldPassword": "old", "newPassword": "new"}).ok
    assert [login(admin.server, "ann", word).status_code for word in ("old", "x", "new")] == [403, 403, 200]
    assert ann.put("/v1/auth/users", data={"username": "ann", "newPassword": "x" * 73}).status_code == 400


def test_the_admin_routes_can_be_guarded_while_sdks_stay_anonymous(new_server):
    server = new_server("--auth-admin").start()
    server.publish("a", "open")
    server.register("orders", 80)
    assert server.read("a") == "open" and len(server.instances("orders")) == 1
    with Client(server) as client:
        assert client.query("a")["content"] == "open"
    for route in ("/v3/admin/cs/config/list", "/v1/cs/configs?search=blur", "/v1/auth/users?search=blur"):
        assert server.get(route).status_code == 403
    assert server.post("/v1/console/namespaces", data={"customNamespaceId": "n", "namespaceName": "n"}).ok
    server.stop()
    server.flags = ["--auth-console"]
    server.start()
    assert server.delete("/v1/console/namespaces", params={"namespaceId": "n"}).status_code == 403
    assert server.get("/v3/admin/cs/config/list").ok


def test_lists_searches_and_exports_show_only_what_may_be_read(admin):
    for group, name in (("A", "shop-db"), ("A", "bank-db"), ("B", "shop-ui")):
        assert admin.post("/v1/cs/configs", data={"dataId": name, "group": group, "content": name, "tenant": "t"}).ok
        host = {"serviceName": name, "groupName": "A", "namespaceId": "t", "ip": "127.0.0.1", "port": 80}
        assert admin.post("/v1/ns/instance", data=host).ok
    ann = admin.add_user("ann", ("t:A:config/shop-*", "rw"), ("t:*:naming/shop-db", "r"))
    everything = admin.get("/v3/admin/cs/config/list", params={"namespaceId": "t"}).json()["data"]["pageItems"]
    ids = ",".join(str(item["id"]) for item in everything)
    routes = [
        "/v3/admin/cs/config/list?namespaceId={}",
        "/v1/cs/history/configs?tenant={}",
        "/v1/cs/configs?export=true&tenant={}",
        "/v1/cs/configs?export=true&tenant={}&ids=" + ids,
        "/v1/ns/service/list?pageNo=1&pageSize=9&groupName=A&namespaceId={}",
        "/v1/ns/service/names?namespaceId={}",
        "/v1/ns/catalog/services?pageNo=1&pageSize=9&namespaceId={}",
        "/v3/admin/ns/service/list?namespaceId={}",
    ]
    assert len(ann.get("/prometheus").json()) == 1
    for route in routes:
        shown = ann.get(route.format("t")).content
        assert b"shop-db" in shown and b"bank-db" not in shown and b"shop-ui" not in shown, route
        assert ann.get(route.format("other")).status_code == 403, route

    assert ann.delete("/v3/admin/cs/config/batch", params={"ids": ids}).status_code == 403
    assert ann.delete("/v3/admin/cs/config/batch", params={"ids": f"{everything[0]['id']},999"}).ok
    mine = admin.add_user("bo", ("mine:*:*", "rw"))
    assert admin.post("/v3/admin/core/namespace", data={"namespaceId": "mine", "namespaceName": "mine"}).ok
    mine.post("/v1/cs/configs?clone=true&tenant=mine", json=[{"cfgId": everything[1]["id"]}])
    assert mine.get("/v3/admin/cs/config/list?namespaceId=mine").json()["data"]["totalCount"] == 0
    assert admin.get("/v3/admin/cs/config/list?namespaceId=t").json()["data"]["totalCount"] == 2


def test_an_open_subscription_follows_the_grant(admin):
    grant = {"role": "ann", "resource": "public:*:naming/orders", "action": "r"}
    ann = admin.add_user("ann", (grant["resource"], "r"))
    with (
        Client(admin.server, "naming", headers=ann.headers) as subscriber,
        Client(admin.server, "naming", headers=admin.headers) as provider,
    ):
        assert provider.register("orders", instance(81)).ok and subscriber.subscribe("orders").ok
        subscriber.pushed("orders", [81])
        assert admin.delete("/v1/auth/permissions", params=grant).ok
        assert provider.register("orders", instance(82)).ok
        subscriber.no_push("NotifySubscriberRequest", lambda push: push["serviceInfo"]["hosts"][0]["port"] == 82, 2)
        assert admin.post("/v1/auth/permissions", data=grant).ok
        subscriber.pushed("orders", [82])


def test_a_lost_password_is_reset_from_the_machine_of_any_member(binary, new_cluster):
    cluster = new_cluster(3, "--auth", "--bcrypt-cost", 4)
    for member in cluster:
        member.launch()
    first, _, last = (member.await_ready() for member in cluster)
    eventually(lambda: first.post("/v1/auth/users/admin", data={"password": "lost"}).ok)
    assert last.post("/nacre/auth/reset-admin", data={"password": "mine"}).status_code == 403
    result = run_nacre(binary, "reset-admin", "--data-dir", last.data_dir)
    assert result.returncode == 0, result.stderr
    password = result.stdout.split()[-1]
    assert login(first, "nacos", "lost").status_code == 403
    before = Caller(first, "nacos", password)

    (last.home / "password").write_text(f"\ufeff{password}\r\n")
    credentials = ["--server", last.address, "--password-file", last.home / "password"]
    refused = run_nacre(binary, "cluster", "status", "--server", last.address)
    assert refused.returncode == 5 and "--password-file" in refused.stderr
    assert run_nacre(binary, "cluster", "status", *credentials).stdout.startswith("writable")
    assert run_nacre(binary, "rotate-key", "--server", last.address, env={"NACRE_TOKEN": before.token}).returncode == 0
    assert [read_status(member, before.token) for member in cluster] == [404] * 3
    assert run_nacre(binary, "rotate-key", "--revoke", *credentials).returncode == 0
    assert read_status(last, before.token) == 403

    last.stop()
    stopped = run_nacre(binary, "reset-admin", "--data-dir", last.data_dir)
    assert stopped.returncode == 6 and "while it serves" in stopped.stderr


def test_a_peers_credentials_and_nacoss_back_doors_grant_nothing(new_server):
    server = new_server("--auth", "--cluster-secret-file", "secret")
    (server.home / "secret").write_text("a secret that peers prove")
    admin = guarded(server)
    for headers in ({"serverIdentity": "security"}, {"User-Agent": "Nacos-Server"}):
        assert server.get("/v1/cs/configs", params=CONFIG, headers=headers).status_code == 403
    assert read_status(server, "a secret that peers prove") == 403
    transfer = ["cluster", "promote", "0123456", "--server", server.address]
    assert run_nacre(server.binary, *transfer, "--cluster-secret-file", server.home / "secret").returncode == 5
    for caller in (server, admin):
        for route in ("/v1/cs/ops/derby?sql=select+1", "/v1/cs/ops/data/removal", "/v3/admin/cs/ops/derby/import"):
            assert caller.get(route).status_code == caller.post(route).status_code == 404


def test_secrets_stay_out_of_the_log_and_files_are_private(new_server):
    server = new_server("--auth", "--log-level", "debug")
    server.prefix = ["sh", "-c", 'umask 0 && exec "$@"', "sh"]
    admin = guarded(server)
    ann = admin.add_user("ann", password="anns-password")
    answers = [
        login(server, "ann", "a-wrong-guess").text,
        ann.get("/v1/cs/configs", params={"dataId": "%", "password": "anns-password"}).text,
        server.get("/v1/nothing", params={"accessToken": ann.token}).text,
        admin.get("/v1/auth/users?search=blur&pageNo=1&pageSize=9").text,
    ]
    key = (server.data_dir / "local-key").read_text().split()[1]
    for secret in (ADMIN_PASSWORD, "anns-password", "a-wrong-guess", ann.token, admin.token, key, "$2a$"):
        assert secret not in server.log + "".join(answers)
    for path in (server.data_dir, *server.data_dir.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        assert path.is_dir() or b"anns-password" not in path.read_bytes()


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        (["--bind", "0.0.0.0"], "there is no authentication: "),
        (["--bind", "0.0.0.0", "--auth-admin"], "there is no authentication for [SDKs' routes] [the console's routes]"),
        (["--bind", "0.0.0.0", "--auth"], None),
        ([], None),
    ],
)
def test_a_server_that_is_open_beyond_loopback_says_so(new_server, flags, warning):
    server = new_server()
    server.prefix = ["unshare", "--map-root-user", "--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh"]
    server.env = {"PATH": os.environ["PATH"] + ":/usr/sbin"}
    server.launch(["serve", "--data-dir", server.data_dir, *flags])
    eventually(lambda: "ready" in server.log)
    server.stop()
    warnings = [line for line in server.log.splitlines() if "there is no authentication" in line]
    assert [warning in line for line in warnings] == ([True] if warning else [])

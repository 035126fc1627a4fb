"""What the operator, auth and v3 cases share: reply checks, fixtures, and small builders.

conftest.py offers the fixtures to every case.

The server under test needs Prometheus service discovery on (`nacos.prometheus.metrics.enabled=true`).
Cases marked `auth` need a server of their own, with authentication on; all others need it off.
Against Nacos they are much quicker with `nacos.core.auth.caching.enabled=false`.
"""

import contextlib
import http.server
import io
import json
import pathlib
import socket
import threading
import uuid
import zipfile

import pytest
import yaml

from nacos_grpc import assert_types, eventually, instance

SAMPLES = pathlib.Path(__file__).parent / "samples"
CONFIGS = "/v1/cs/configs"
NUMBER = (int, float)
PROBE_PATIENCE = 60.0  # the first probe, then three more that agree
AUTH_PATIENCE = 40.0  # Nacos reloads users and permissions every 15 s unless its cache is off
ADMIN_PASSWORD = "Conformance-Admin-1"

# What every archive in samples/ holds: (group, dataId) -> (content, type, appName, desc)
SAMPLE = {
    ("DEFAULT_GROUP", "teahouse.yaml"): ("shop:\n  name: 珍珠茶馆\n  seats: 24\n", "yaml", "teahouse", "茶馆: 主配置"),
    ("DEFAULT_GROUP", "menu.prices.properties"): ("oolong=18\r\n茉莉=15\r\n", "properties", "till", None),
    ("KITCHEN", "rota"): ('{"monday": ["阿梅", "Tom"], "note": "🍵"}', "json", None, "who brews when"),
}


def fresh():
    return "t" + uuid.uuid4().hex[:12]


def fresh_ip():
    """A loopback address that no other case uses, since a server knows HTTP clients by address."""
    a, b, c = uuid.uuid4().bytes[:3]
    return f"127.{1 + a % 250}.{b}.{1 + c % 250}"


# Reply shapes (http.md section 1)


def bare(reply):
    assert reply.status_code == 200, f"{reply.status_code} {reply.text[:500]}"
    return reply.json()


def text(reply, expected):
    assert (reply.status_code, reply.text) == (200, expected), f"{reply.status_code} {reply.text[:500]!r}"


def rest(reply):
    body = bare(reply)
    assert body["code"] == 200, body
    return body["data"]


def res(reply):
    body = bare(reply)
    assert (body["code"], body["message"]) == (0, "success"), body
    return body["data"]


def res_error(reply, status, code):
    assert reply.status_code == status, f"{reply.status_code} {reply.text[:500]}"
    assert reply.json()["code"] == code, reply.text


def page(body, total, number=1, pages=None):
    """Checks the counters of a Page and returns its items."""
    assert_types(body, totalCount=int, pageNumber=int, pagesAvailable=int, pageItems=list)
    expected = (total, number, min(total, 1) if pages is None else pages)
    assert (body["totalCount"], body["pageNumber"], body["pagesAvailable"]) == expected, body
    return body["pageItems"]


def has(value, **expected):
    """Each named key holds that value; other keys are free."""
    found = {key: value.get(key, "<missing>") for key in expected}
    assert found == expected, f"expected {expected}, found {found}"


def column(items, key):
    return sorted(item[key] for item in items)


# Config


class Configs:
    """The configs of one namespace. Writes and plain reads use only routes that Nacos 3.0 still serves."""

    def __init__(self, server, tenant):
        self.server, self.tenant = server, tenant

    def key(self, data_id, group="G", **more):
        return {"dataId": data_id, "group": group, "tenant": self.tenant, **more}

    def key2(self, data_id, group="G", **more):
        return {"dataId": data_id, "group": group, "namespaceId": self.tenant, **more}

    def key3(self, data_id, group="G", **more):
        return {"dataId": data_id, "groupName": group, "namespaceId": self.tenant, **more}

    def publish(self, data_id, content, group="G", headers=None, **fields):
        send = lambda: self.server.post(
            CONFIGS, data=self.key(data_id, group, content=content, **fields), headers=headers
        )
        # The embedded database of Nacos now and then rolls back one of two concurrent writes.
        text(
            eventually(send, lambda r: self.server.kind == "nacre" or "lock could not be obtained" not in r.text),
            "true",
        )

    def get(self, data_id, group="G", headers=None, **params):
        return self.server.get(CONFIGS, params=self.key(data_id, group, **params), headers=headers)

    def reads(self, data_id, content, group="G", headers=None, **params):
        """Waits until a read gives exactly this content, or 404 if it is None."""
        return eventually(
            lambda: self.get(data_id, group, headers, **params),
            lambda r: (
                r.status_code == 404 if content is None else (r.status_code, r.content) == (200, content.encode())
            ),
        )

    def store(self, data_id, content, group="G", **fields):
        self.publish(data_id, content, group, **fields)
        self.reads(data_id, content, group)

    def delete(self, data_id, group="G", **params):
        text(self.server.delete(CONFIGS, params=self.key(data_id, group, **params)), "true")

    def beta(self, data_id, content, ips, **fields):
        """Publishes a beta variant, and waits until the first listed address is served it."""
        self.publish(data_id, content, headers={"betaIps": ips}, **fields)
        return self.reads(data_id, content, headers=from_ip(ips.split(",")[0]))

    def tagged(self, data_id, content, tag):
        self.publish(data_id, content, tag=tag)
        return self.reads(data_id, content, tag=tag)

    def detail(self, data_id, group="G"):
        return bare(self.get(data_id, group, show="all"))

    def search(self, mode="accurate", **params):
        query = self.key("", "", search=mode, pageNo=1, pageSize=100)
        return bare(self.server.get(CONFIGS, params={**query, **params}))

    def found(self, mode="accurate", **params):
        return column(self.search(mode, **params)["pageItems"], "dataId")

    def contents(self):
        return {(c["group"], c["dataId"]): c["content"] for c in self.search()["pageItems"]}

    def history(self, data_id, **params):
        return bare(self.server.get("/v1/cs/history", params=self.key(data_id, search="accurate", **params)))

    def export(self, layout="exportV2", **params):
        return self.server.get(CONFIGS, params={layout: "true", "tenant": self.tenant, "ids": "", **params})

    def upload(self, archive, **params):
        query = {"import": "true", "namespace": self.tenant, **params}
        return self.server.post(CONFIGS, params=query, files={"file": ("configs.zip", archive, "application/zip")})

    def clone(self, items, **params):
        return self.server.post(CONFIGS, params={"clone": "true", "tenant": self.tenant, **params}, json=items)


def from_ip(address):
    return {"X-Forwarded-For": address}


def operations(entries):
    """The opType of each history entry. Nacos pads it with spaces; that is allowed, not required."""
    return [entry["opType"].rstrip() for entry in entries]


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for entry, content in entries.items():
            archive.writestr(entry, content)
    return buffer.getvalue()


def unzipped(reply):
    assert reply.status_code == 200, f"{reply.status_code} {reply.text[:500]}"
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return {entry: archive.read(entry).decode() for entry in archive.namelist()}


def manifest(*items):
    """The text of a .metadata.yml. Each item is a dataId in group G, or a dict that adds to such an entry."""
    entries = [{"group": "G", "type": "text", **({"dataId": i} if isinstance(i, str) else i)} for i in items]
    return yaml.safe_dump({"metadata": entries}, allow_unicode=True)


@pytest.fixture
def namespace(server, request):
    """namespace() creates one, removed after the case, and gives its Configs."""
    made = []
    route = "/v3/admin/core/namespace" if request.node.get_closest_marker("v3") else "/v2/console/namespace"

    def create():
        made.append(fresh())
        assert res(server.post(route, data={"namespaceId": made[-1], "namespaceName": made[-1]})) is True
        return Configs(server, made[-1])

    yield create
    for tenant in made:
        server.delete(route, params={"namespaceId": tenant})


@pytest.fixture
def configs(server):
    """An empty namespace that was never created, which is enough for all but import and clone."""
    return Configs(server, fresh())


# Naming


class Service:
    """One service, in a namespace of its own unless one is given. Its instances share one address."""

    def __init__(self, server, name="svc", group="G", namespace=None):
        self.server, self.name, self.group, self.namespace = server, name, group, namespace or fresh()
        self.ip, self.grouped = fresh_ip(), f"{group}@@{name}"
        self.rpc = {"group": group, "namespace": self.namespace}  # for the gRPC client's methods
        self._registered = []

    def key(self, **more):
        return {"serviceName": self.name, "groupName": self.group, "namespaceId": self.namespace, **more}

    def at(self, port, **more):
        return self.key(**{"ip": self.ip, "port": port, **more})

    def call(self, method, route, **params):
        return self.server.request(method, route, params=self.key(**params))

    def create(self, **fields):
        text(self.call("POST", "/v1/ns/service", **fields), "ok")
        eventually(lambda: self.call("GET", "/v1/ns/service"), lambda r: r.status_code == 200)

    def register(self, port, metadata=None, **fields):
        """Registers over HTTP. A case that outlasts the heartbeat timers registers over gRPC instead."""
        self._registered.append(self.at(port, **fields))
        text(
            self.server.post("/v1/ns/instance", data={**self._registered[-1], "metadata": json.dumps(metadata or {})}),
            "ok",
        )

    def provide(self, client, *hosts):
        """Registers over gRPC, and waits until all can be seen. Each host is a port, or (port, fields)."""
        hosts = [(host, {}) if isinstance(host, int) else host for host in hosts]
        instances = [instance(port, ip=self.ip, **fields) for port, fields in hosts]
        if len(instances) == 1:
            client.register(self.name, instances[0], **self.rpc).expect("InstanceResponse")
        else:
            client.batch(self.name, instances, **self.rpc).expect("BatchInstanceResponse")
        self.lists(*(i["port"] for i in instances if i["enabled"]))

    def hosts(self, **params):
        return {host["port"]: host for host in bare(self.call("GET", "/v1/ns/instance/list", **params))["hosts"]}

    def lists(self, *ports):
        return eventually(self.hosts, lambda hosts: sorted(hosts) == sorted(ports))

    def shows(self, port, timeout=20.0, **expected):
        """Waits until consumers see these fields on the instance, and returns it."""
        return eventually(
            lambda: self.hosts().get(port),
            lambda host: host and all(host[k] == v for k, v in expected.items()),
            timeout,
        )

    def edit(self, method, port, **fields):
        text(self.server.request(method, "/v1/ns/instance", params=self.at(port, **fields)), "ok")

    def check_with(self, checker, port=None, **fields):
        """Sets the health checker of the DEFAULT cluster."""
        form = {"clusterName": "DEFAULT", "checkPort": port or 80, "useInstancePort4Check": str(port is None).lower()}
        text(self.call("PUT", "/v1/ns/cluster", **{**form, "healthChecker": json.dumps(checker), **fields}), "ok")

    def close(self):
        for key in self._registered:
            self.server.delete("/v1/ns/instance", params=key)


@pytest.fixture
def services(server):
    """services(name, group, namespace) gives a Service whose HTTP registrations end with the case."""
    made = []

    def make(*args, **kwargs):
        made.append(Service(server, *args, **kwargs))
        return made[-1]

    yield make
    for one in made:
        one.close()


@pytest.fixture
def service(services):
    return services()


class Target:
    """A port for the server to probe. It refuses connections until start(), and again after stop()."""

    def __init__(self, ip):
        self.status, self.seen, self._httpd = 200, [], None
        self._holder = socket.socket()  # bound and never listening: keeps the port ours throughout
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._holder.bind((ip, 0))
        self.ip, self.port = self._holder.getsockname()

    def start(self):
        target = self

        class Handler(http.server.BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self):
                target.seen.append((self.path, self.headers))
                self.send_response(target.status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def handle(self):
                with contextlib.suppress(ConnectionError):  # a TCP probe hangs up at once
                    super().handle()

            def log_message(self, *_):
                pass

        self._httpd = http.server.ThreadingHTTPServer((self.ip, self.port), Handler, bind_and_activate=False)
        self._httpd.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._httpd.socket.bind((self.ip, self.port))
        self._httpd.server_activate()
        threading.Thread(target=self._httpd.serve_forever, daemon=True).start()

    def stop(self):
        if self._httpd:
            self._httpd.shutdown()
            self._httpd.server_close()
            self._httpd = None

    def close(self):
        self.stop()
        self._holder.close()


@pytest.fixture
def target(service):
    """A Target on the address of `service`."""
    with contextlib.closing(Target(service.ip)) as one:
        yield one


@pytest.fixture
def alone(request):
    """For a case that changes the whole server: it is skipped in a parallel run."""
    if hasattr(request.config, "workerinput"):
        pytest.skip("changes the whole server; run without -n")


# Auth


class Caller:
    """Sends requests as one user. It can stand in for `server` in Configs and Service."""

    def __init__(self, server, username, password):
        self.server, self.username, self.password, self.role = server, username, password, "role-" + username
        self.kind, self.host, self.port = server.kind, server.host, server.port
        reply = eventually(lambda: login(server, username, password), lambda r: r.ok, AUTH_PATIENCE)
        self.token = reply.json()["accessToken"]
        self.headers = {"accessToken": self.token}  # for the gRPC client

    def request(self, method, url, params=None, **kwargs):
        return self.server.request(method, url, params={**(params or {}), "accessToken": self.token}, **kwargs)

    def get(self, url, **kwargs):
        return self.request("GET", url, **kwargs)

    def post(self, url, **kwargs):
        return self.request("POST", url, **kwargs)

    def put(self, url, **kwargs):
        return self.request("PUT", url, **kwargs)

    def delete(self, url, **kwargs):
        return self.request("DELETE", url, **kwargs)


def login(server, username, password, route="/v1/auth/users/login"):
    return server.post(route, data={"username": username, "password": password})


def login_fails(server, username, password, route="/v1/auth/users/login"):
    reply = login(server, username, password, route)
    statuses = (403, 500) if server.kind == "nacos3" else (403,)
    assert reply.status_code in statuses and "accessToken" not in reply.text, f"{reply.status_code} {reply.text[:300]}"


def auth_route(server, what):
    """Where fixtures manage a user, role or permission: Nacos 3.0 serves only the v3 routes."""
    return f"/v3/auth/{what}" if server.kind == "nacos3" else f"/v1/auth/{what}s"


def succeeded(reply):
    assert bare(reply)["code"] in (0, 200), reply.text


def refused(reply):
    """Asserts that an HTTP or a gRPC call was refused for lack of rights."""
    if isinstance(reply, dict):
        assert (reply["resultCode"], reply["errorCode"]) == (500, 403) and reply.type != "ErrorResponse", reply
    else:
        assert reply.status_code == 403, f"{reply.request.method} {reply.url}: {reply.status_code} {reply.text[:300]}"


def only_for(insider, outsider, table, name):
    """Every request of the table is refused to the outsider and not to the insider.

    A line is `METHOD[,METHOD] route`. In the route, "@" becomes `name`, and /vN/ stands for both v1 and v2.
    """
    calls = []
    for line in table.strip().splitlines():
        methods, route = line.replace("@", name).split()
        routes = [route.replace("/vN/", f"/{v}/") for v in ("v1", "v2")] if "/vN/" in route else [route]
        calls += [(method, one) for one in routes for method in methods.split(",")]
    let_in = [(call, status) for call in calls if (status := outsider.request(*call).status_code) != 403]
    assert not let_in, f"not refused: {let_in}"
    kept_out = [call for call in calls if insider.request(*call).status_code == 403]
    assert not kept_out, f"refused to the insider too: {kept_out}"


def becomes_refused(call):
    eventually(call, lambda reply: reply.status_code == 403, AUTH_PATIENCE)


@pytest.fixture(scope="session")
def admin(server):
    """The first administrator. Parallel workers race to create it, and the losers log in."""
    server.post(auth_route(server, "user") + "/admin", data={"password": ADMIN_PASSWORD})
    eventually(
        lambda: login(server, "nacos", ADMIN_PASSWORD), lambda r: r.ok and r.json().get("globalAdmin"), AUTH_PATIENCE
    )
    reply = server.get(CONFIGS, params={"dataId": fresh(), "group": "G"})
    assert reply.status_code == 403, "the auth cases need a server with authentication on"
    return Caller(server, "nacos", ADMIN_PASSWORD)


@pytest.fixture
def user(server, admin):
    """user((resource, action), ...) makes a user with a role of its own that holds these grants."""
    made = []

    def create(*grants, password="pass-word-1"):
        username = fresh()
        made.append((username, grants))
        succeeded(admin.post(auth_route(server, "user"), data={"username": username, "password": password}))
        succeeded(admin.post(auth_route(server, "role"), data={"role": "role-" + username, "username": username}))
        for resource, action in grants:
            form = {"role": "role-" + username, "resource": resource, "action": action}
            succeeded(admin.post(auth_route(server, "permission"), data=form))
        return Caller(server, username, password)

    yield create
    for username, grants in made:
        for resource, action in grants:
            query = {"role": "role-" + username, "resource": resource, "action": action}
            admin.delete(auth_route(server, "permission"), params=query)
        admin.delete(auth_route(server, "role"), params={"role": "role-" + username})
        admin.delete(auth_route(server, "user"), params={"username": username})


@pytest.fixture
def guarded(admin):
    """The administrator's view of a fresh namespace that holds the config `app` in group G."""
    view = Configs(admin, fresh())
    view.store("app", "guarded-content")
    return view

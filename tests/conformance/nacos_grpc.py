"""A raw client for the Nacos gRPC protocol, and the few utilities that all cases share.

It does only what a case tells it to: no retries, no cache, no replay after a reconnect.

    with Client(server, module="config") as client:       # connected and registered
        reply = client.call("ConfigQueryRequest", {"dataId": "a", "group": "g"}, headers={"accessToken": token})
        assert reply.type == "ConfigQueryResponse" and reply["resultCode"] == 200
        push = client.push("ConfigChangeNotifyRequest")    # waits for one

Cases usually take the `connect` fixture instead, which closes its clients afterwards.
"""

import hashlib
import json
import queue
import socket
import threading
import time
from concurrent.futures import Future
from urllib.parse import unquote

import grpc
import pytest

GROUP = "DEFAULT_GROUP"
PATIENCE = 20.0  # seconds to wait for something that has to happen
QUIET = 2.0  # seconds to watch for something that must not happen
MAX_MESSAGE = 64 * 1024 * 1024


def md5(text):
    return hashlib.md5(text.encode() if isinstance(text, str) else text).hexdigest()


def eventually(probe, accept=bool, timeout=PATIENCE):
    """Calls `probe` until `accept` likes its result, and returns that result."""
    deadline, pause = time.monotonic() + timeout, 0.02
    while True:
        value = probe()
        if accept(value):
            return value
        if time.monotonic() > deadline:
            shown = f"{value!r} {getattr(value, 'text', '')}"
            raise AssertionError(f"not accepted within {timeout:g} s; last seen: {shown[:1000]}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)


def throughout(probe, accept=bool, seconds=QUIET):
    """Calls `probe` for a while; `accept` has to like every result."""
    deadline = time.monotonic() + seconds
    while True:
        value = probe()
        assert accept(value), f"did not hold: {value!r}"[:1000]
        if time.monotonic() > deadline:
            return
        time.sleep(0.2)


def assert_types(value, **expected):
    """Each named key is present with exactly that JSON type: True is no int, and 1.0 is none either."""
    for key, kinds in expected.items():
        assert key in value, f"{key} is missing from {value!r}"
        assert type(value[key]) in (kinds if isinstance(kinds, tuple) else (kinds,)), f"{key} is {value[key]!r}"


def ports(service_info):
    """The sorted ports of a ServiceInfo; cases tell instances apart by port."""
    return sorted(host["port"] for host in service_info["hosts"])


# The envelope. Every field of Payload is length-delimited, so this is all the protobuf there is.


def _varint(number):
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out) + bytes([number])


def _field(number, data):
    data = data.encode() if isinstance(data, str) else data
    return _varint(number << 3 | 2) + _varint(len(data)) + data if data else b""


def _read_varint(data, at):
    number = shift = 0
    while data[at] & 0x80:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return number | data[at] << shift, at + 1


def _fields(data):
    found, at = {}, 0
    while at < len(data):
        key, at = _read_varint(data, at)
        assert key & 7 == 2, f"field {key >> 3} has wire type {key & 7}"
        size, at = _read_varint(data, at)
        found[key >> 3] = data[at : at + size]
        at += size
    return found


def encode(kind, body=None, headers=None, client_ip="127.0.0.1", type_url=""):
    """A Payload. `body` is a JSON value, or bytes to send as they are."""
    if not isinstance(body, bytes):
        body = json.dumps({} if body is None else body, ensure_ascii=False).encode()
    entries = b"".join(_field(7, _field(1, key) + _field(2, value)) for key, value in (headers or {}).items())
    return _field(2, _field(3, kind) + entries + _field(8, client_ip)) + _field(
        3, _field(1, type_url) + _field(2, body)
    )


class Message(dict):
    """The JSON body of a Payload, with its `type` and the monotonic time `at` which it arrived."""

    def __init__(self, payload):
        self.at = time.monotonic()
        outer = _fields(payload)
        assert 2 in outer and 3 in outer, "a Payload needs both metadata and body"
        self.type = _fields(outer[2])[3].decode()
        super().__init__(json.loads(_fields(outer[3])[2].decode()))

    def __repr__(self):
        return f"{self.type} {super().__repr__()}"[:2000]

    @property
    def ok(self):
        return self.get("resultCode") == 200

    def expect(self, kind):
        """Asserts a success of the given type, and returns it."""
        assert self.type == kind and self.ok, repr(self)
        return self


class Client:
    """One TCP connection.

    `handshake=False` leaves check() and setup() to the caller. Pushes are acknowledged at once
    while `auto_ack` is true; otherwise ack() does it. `headers` go with every unary call.
    """

    def __init__(
        self,
        server,
        module="config",
        *,
        handshake=True,
        auto_ack=True,
        headers=None,
        labels=None,
        client_ip="127.0.0.1",
        port=None,
    ):
        self.module, self.auto_ack, self.client_ip = module, auto_ack, client_ip
        self.headers, self.labels = dict(headers or {}), dict(labels or {})
        self.connection_id = None
        self.stream_ended = threading.Event()
        self._outbox, self._inbox, self._arrived = queue.SimpleQueue(), [], threading.Condition()
        self._stream = self._stream_error = None
        self._channel = grpc.insecure_channel(
            f"{server.host}:{port or server.port + 1000}",
            options=[
                ("grpc.use_local_subchannel_pool", 1),  # or all clients of a process share a socket
                ("grpc.enable_http_proxy", 0),
                ("grpc.enable_retries", 0),
                ("grpc.max_receive_message_length", MAX_MESSAGE),
                ("grpc.max_send_message_length", MAX_MESSAGE),
            ],
        )
        self._unary = self._channel.unary_unary("/Request/request")
        if handshake:
            try:
                self.check()
                self.setup()
                self.wait_registered()
            except BaseException:
                self.close()
                raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Closes the socket."""
        self._channel.close()
        self._outbox.put(None)

    # Transport

    def call(self, kind, body=None, headers=None, timeout=PATIENCE, type_url=""):
        payload = encode(kind, body, {**self.headers, **(headers or {})}, self.client_ip, type_url)
        return Message(self._unary(payload, timeout=timeout))

    def send(self, kind, body=None, type_url=""):
        """Writes to the stream, opening it first if need be."""
        if self._stream is None:
            self._stream = self._channel.stream_stream("/BiRequestStream/requestBiStream")(iter(self._outbox.get, None))
            threading.Thread(target=self._read_stream, daemon=True).start()
        self._outbox.put(encode(kind, body, None, self.client_ip, type_url))

    def _read_stream(self):
        try:
            for payload in self._stream:
                push = Message(payload)
                if self.auto_ack and push.type != "SetupAckRequest":
                    self.ack(push)
                with self._arrived:
                    self._inbox.append(push)
                    self._arrived.notify_all()
        except Exception as error:  # push() reports it
            self._stream_error = error
        finally:
            self.stream_ended.set()

    def ack(self, push, kind=None, **fields):
        body = {"requestId": push.get("requestId"), "resultCode": 200, "errorCode": 0, "success": True, **fields}
        self.send(kind or push.type.removesuffix("Request") + "Response", body)

    def _take(self, kind, accept, timeout):
        def find():
            return next((p for p in self._inbox if kind in (None, p.type) and accept(p)), None)

        with self._arrived:
            if not self._arrived.wait_for(lambda: find() is not None, timeout):
                return None
            found = find()
            cut = next(i for i, p in enumerate(self._inbox) if p is found)
            self._inbox[: cut + 1] = [p for p in self._inbox[:cut] if p.type != found.type]
            return found

    def push(self, kind=None, accept=lambda push: True, timeout=PATIENCE):
        """Takes the first such push, and drops older ones of its type so that they satisfy no later wait."""
        found = self._take(kind, accept, timeout)
        assert found is not None, f"no {kind} in {timeout:g} s; seen {self._inbox}; stream error {self._stream_error}"
        return found

    def no_push(self, kind=None, accept=lambda push: True, seconds=QUIET):
        found = self._take(kind, accept, seconds)
        assert found is None, f"unexpected {found!r}"
        assert not self.stream_ended.is_set(), f"the stream ended: {self._stream_error}"

    def drain(self, seconds=1.0):
        """Waits for pushes that are under way, then takes everything that has arrived."""
        time.sleep(seconds)
        with self._arrived:
            taken, self._inbox = self._inbox, []
        return taken

    # Handshake

    def check(self):
        reply = self.call("ServerCheckRequest").expect("ServerCheckResponse")
        self.connection_id = reply["connectionId"]
        return reply

    def setup(self, **fields):
        labels = {"source": "sdk", "module": self.module, **self.labels}
        self.send("ConnectionSetupRequest", {"clientVersion": "Nacos-Java-Client:v2.5.1", "labels": labels, **fields})

    def wait_registered(self):
        eventually(lambda: self.call("HealthCheckRequest"), lambda reply: reply.ok)

    # Config. Each returns the reply unjudged, except read().

    def publish(self, data_id, content, group=GROUP, tenant="", **fields):
        body = {"dataId": data_id, "group": group, "tenant": tenant, "content": content, **fields}
        return self.call("ConfigPublishRequest", body)

    def query(self, data_id, group=GROUP, tenant="", **fields):
        return self.call("ConfigQueryRequest", {"dataId": data_id, "group": group, "tenant": tenant, **fields})

    def remove(self, data_id, group=GROUP, tenant="", **fields):
        return self.call("ConfigRemoveRequest", {"dataId": data_id, "group": group, "tenant": tenant, **fields})

    def listen(self, data_id, digest="", group=GROUP, tenant="", listen=True):
        context = {"dataId": data_id, "group": group, "tenant": tenant, "md5": digest}
        return self.call("ConfigBatchListenRequest", {"listen": listen, "configListenContexts": [context]})

    def read(self, data_id, content, group=GROUP, tenant=""):
        """Waits until a query gives this content, or "not found" if it is None."""
        return eventually(
            lambda: self.query(data_id, group, tenant),
            lambda reply: reply["errorCode"] == 300 if content is None else reply.ok and reply["content"] == content,
        )

    def store(self, data_id, content, group=GROUP, tenant="", **fields):
        """Publishes, and waits until that can be read."""
        self.publish(data_id, content, group, tenant, **fields).expect("ConfigPublishResponse")
        return self.read(data_id, content, group, tenant)

    # Naming. Each returns the reply unjudged, except hosts() and pushed().

    def naming(self, kind, service, group=GROUP, namespace="public", **fields):
        return self.call(kind, {"namespace": namespace, "groupName": group, "serviceName": service, **fields})

    def register(self, service, host, kind="InstanceRequest", **key):
        return self.naming(kind, service, type="registerInstance", instance=host, **key)

    def deregister(self, service, host, kind="InstanceRequest", **key):
        return self.naming(kind, service, type="deregisterInstance", instance=host, **key)

    def batch(self, service, hosts, **key):
        return self.naming("BatchInstanceRequest", service, type="batchRegisterInstance", instances=hosts, **key)

    def lookup(self, service, cluster="", healthyOnly=False, **key):
        return self.naming("ServiceQueryRequest", service, cluster=cluster, healthyOnly=healthyOnly, udpPort=0, **key)

    def subscribe(self, service, clusters="", subscribe=True, **key):
        return self.naming("SubscribeServiceRequest", service, subscribe=subscribe, clusters=clusters, **key)

    def hosts(self, service, expected_ports, **key):
        """Waits until a query lists exactly these ports, and returns the ServiceInfo."""
        return eventually(
            lambda: self.lookup(service, **key).expect("QueryServiceResponse")["serviceInfo"],
            lambda info: ports(info) == sorted(expected_ports),
        )

    def pushed(self, service, expected_ports, timeout=PATIENCE):
        """Waits for a push of this service that lists exactly these ports."""
        return self.push(
            "NotifySubscriberRequest",
            lambda push: (
                push["serviceInfo"]["name"] == service and ports(push["serviceInfo"]) == sorted(expected_ports)
            ),
            timeout,
        )


def instance(port, **fields):
    """An instance as SDKs send it. Servers probe these addresses, so they stay on loopback."""
    defaults = {"ip": "127.0.0.1", "weight": 1.0, "healthy": True, "enabled": True, "ephemeral": True}
    return {**defaults, "port": port, "clusterName": "DEFAULT", "metadata": {}, **fields}


@pytest.fixture
def connect(server):
    """connect(module, **options) gives a Client that is closed after the case."""
    clients = []

    def open_client(module="config", **options):
        clients.append(Client(server, module, **options))
        return clients[-1]

    yield open_client
    for client in clients:
        client.close()


@pytest.fixture
def open_port():
    """open_port() gives a port of 127.0.0.1 that this case listens on: a target for probes."""
    sockets = []

    def listen():
        sockets.append(socket.create_server(("127.0.0.1", 0), backlog=128))
        return sockets[-1].getsockname()[1]

    yield listen
    for each in sockets:
        each.close()


class Http:
    """The v1 HTTP calls of a 1.x client, for cases in which they are the means and not the subject."""

    def __init__(self, server, ip):
        self.server, self.ip = server, ip

    def publish(self, data_id, content, group=GROUP, headers=None, **fields):
        form = {"dataId": data_id, "group": group, "content": content, **fields}
        return self.server.post("/v1/cs/configs", data=form, headers=headers)

    def get(self, data_id, group=GROUP, **fields):
        return self.server.get("/v1/cs/configs", params={"dataId": data_id, "group": group, **fields})

    def delete(self, data_id, group=GROUP, **fields):
        return self.server.delete("/v1/cs/configs", params={"dataId": data_id, "group": group, **fields})

    def read(self, data_id, content, **key):
        """Waits until a GET gives these very bytes, or 404 if `content` is None."""
        return eventually(
            lambda: self.get(data_id, **key),
            lambda r: (
                r.status_code == 404 if content is None else r.status_code == 200 and r.content == content.encode()
            ),
        )

    def store(self, data_id, content, **fields):
        """Publishes, and waits until that can be read."""
        assert_text(self.publish(data_id, content, **fields), "true")
        return self.read(data_id, content, **{k: v for k, v in fields.items() if k in ("group", "tenant")})

    def poll(self, *records, timeout_ms=30000, headers=None):
        """A long poll. A record is (dataId, group, md5) or (dataId, group, md5, tenant)."""
        return self.server.post(
            "/v1/cs/configs/listener",
            data={"Listening-Configs": "".join("\x02".join(record) + "\x01" for record in records)},
            headers={"Long-Pulling-Timeout": str(timeout_ms), **(headers or {})},
            timeout=timeout_ms / 1000 + PATIENCE,
        )

    def hold(self, *records, **options):
        """Starts a long poll, asserts that it is held, and returns a Future of its response."""
        future = Future()

        def run():
            try:
                future.set_result(self.poll(*records, **options))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        time.sleep(QUIET)
        assert not future.done(), f"not held: {future.result().status_code} {future.result().text!r}"
        return future

    def _instance(self, service, port, fields):
        fields = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in fields.items()}
        return {"serviceName": service, "ip": self.ip, "port": port, **fields}

    def register(self, service, port, **fields):
        return self.server.post("/v1/ns/instance", data=self._instance(service, port, fields))

    def add(self, service, port, **fields):
        """Registers, and asserts that this succeeded."""
        assert_text(self.register(service, port, **fields), "ok")

    def deregister(self, service, port, **fields):
        return self.server.delete("/v1/ns/instance", params=self._instance(service, port, fields))

    def beat(self, service, port, **fields):
        response = self.server.put("/v1/ns/instance/beat", params=self._instance(service, port, fields))
        assert response.status_code == 200, f"{response.status_code} {response.text}"
        return response.json()

    def list(self, service, headers=None, **fields):
        response = self.server.get("/v1/ns/instance/list", params={"serviceName": service, **fields}, headers=headers)
        assert response.status_code == 200, f"{response.status_code} {response.text}"
        return response.json()

    def hosts(self, service, expected_ports, **fields):
        """Waits until the list has exactly these ports, and returns the ServiceInfo."""
        return eventually(lambda: self.list(service, **fields), lambda info: ports(info) == sorted(expected_ports))


def assert_text(response, text):
    """A 200 whose body is exactly this: no quotes, no newline."""
    assert (response.status_code, response.content) == (200, text.encode()), (
        f"{response.status_code} {response.text[:500]!r}"
    )


def changed(response):
    """The keys that a long poll's reply names, as sorted tuples."""
    assert response.status_code == 200, f"{response.status_code} {response.text}"
    *records, rest = unquote(response.text.strip()).split("\x01")
    assert rest == "", f"unterminated record in {response.text!r}"
    return sorted(tuple(record.split("\x02")) for record in records)


def timers(interval=500, unhealthy=1000, removed=600000):
    """Instance metadata that overrides the heartbeat timers (ms)."""
    return {
        "preserved.heart.beat.interval": str(interval),
        "preserved.heart.beat.timeout": str(unhealthy),
        "preserved.ip.delete.timeout": str(removed),
    }


@pytest.fixture
def http(server, name):
    """Its instances get a loopback address of their own, because a server keeps one HTTP client per ip:port."""
    octets = hashlib.md5(name.encode()).digest()[:3]
    return Http(server, "127." + ".".join(str(1 + octet % 254) for octet in octets))

"""Options, markers and fixtures common to every conformance case."""

import ipaddress
import uuid

import pytest
import requests

pytest_plugins = ["nacos_grpc", "admin_support"]

MARKERS = {
    "core": "what SDKs and start-up scripts need from one server",
    "admin": "operators' routes: search, history, gray, import, namespaces, catalog, probes",
    "auth": "needs a server started with authentication on and no administrator yet",
    "v3": "added by Nacos 3.0",
    "v2only": "a route that Nacos 3.0 turns off; Nacre keeps it",
    "beyond": "Nacre promises more here than Nacos 2.5 does",
    "slow": "waits for a timer of 10 s or more",
}
SKIPPED_ON = {"nacos2": ("v3", "beyond"), "nacos3": ("v2only", "beyond")}


def pytest_addoption(parser):
    parser.addoption("--server", default="127.0.0.1:8848", help="main port of the server under test")
    parser.addoption("--kind", default="nacre", choices=["nacre", "nacos2", "nacos3"])


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_collection_modifyitems(config, items):
    kind = config.getoption("--kind")
    for item in items:
        for name in SKIPPED_ON.get(kind, ()):
            if item.get_closest_marker(name):
                item.add_marker(pytest.mark.skip(reason=f"{name} does not apply to {kind}"))


class Server(requests.Session):
    """An HTTP session whose paths are relative to the server's /nacos context."""

    def __init__(self, address: str, kind: str):
        super().__init__()
        host, port = address.rsplit(":", 1)
        if not ipaddress.ip_address(host.strip("[]")).is_loopback:
            raise pytest.UsageError("--server must be a loopback address")
        self.host, self.port, self.kind = host, int(port), kind
        self.trust_env = False

    def request(self, method, url, **kwargs):
        kwargs.setdefault("timeout", 20)
        return super().request(method, f"http://{self.host}:{self.port}/nacos{url}", **kwargs)


@pytest.fixture(scope="session")
def server(request):
    with Server(request.config.getoption("--server"), request.config.getoption("--kind")) as session:
        yield session


@pytest.fixture
def name():
    """A fresh identifier, valid as a dataId, group, service name or namespace id."""
    return "t" + uuid.uuid4().hex[:12]

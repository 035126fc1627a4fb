"""Fixtures that run the real binary. Every server must still be running at the end of its test, unless the test ended
it, and must then exit 0 on SIGTERM; under the sanitizers that also proves that it leaked nothing."""

import contextlib
import itertools
from pathlib import Path

import pytest

from harness import ROOT, Cluster, Server, reserve_port


def pytest_addoption(parser):
    parser.addoption("--binary", type=Path, default=ROOT / "build/bin/nacre", help="the server under test")


@pytest.fixture(scope="session")
def binary(request):
    return request.config.getoption("--binary").resolve()


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def new_server(binary, tmp_path, cleanup):
    """new_server(*flags, host=...) gives a server with its own port and directory, not yet started."""
    numbers = itertools.count(1)

    def make(*flags, host="127.0.0.1"):
        made = Server(binary, tmp_path / f"server{next(numbers)}", host, cleanup.enter_context(reserve_port()), flags)
        cleanup.callback(made.close)
        return made

    return make


@pytest.fixture
def new_cluster(binary, tmp_path, cleanup):
    """new_cluster(size, *flags) gives a cluster that is not yet started."""
    numbers = itertools.count(1)

    def make(size=3, *flags):
        made = Cluster(binary, tmp_path / f"cluster{next(numbers)}", cleanup.enter_context(reserve_port()), size, flags)
        cleanup.callback(made.close)
        return made

    return make


@pytest.fixture
def server(new_server):
    """A standalone server that is ready."""
    return new_server().start()


@pytest.fixture
def cluster(new_cluster):
    """Three members that each take writes."""
    return new_cluster(3).start()

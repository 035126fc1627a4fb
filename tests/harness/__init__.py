"""Starts, stops and breaks real `nacre serve` processes on loopback."""

from harness.cluster import Cluster, await_writable
from harness.ports import reserve_port
from harness.server import ROOT, Server, run_nacre

__all__ = ["ROOT", "Cluster", "Server", "await_writable", "reserve_port", "run_nacre"]

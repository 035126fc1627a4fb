"""vanishing_client.py HOST PORT HOW: registers in the service HOW, waits for a line, and freezes without a goodbye.

With HOW = unplugged its kernel falls silent too.
"""

import os
import signal
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

from nacos_grpc import Client, instance
from support import drop_packets


def main() -> None:
    host, port, how = sys.argv[1:]
    client = Client(SimpleNamespace(host=host, port=int(port)), "naming")
    client.register(how, instance(1)).expect("InstanceResponse")
    sys.stdin.readline()
    for link in list(Path("/proc/self/fd").iterdir()) if how == "unplugged" else ():
        if link.is_socket():
            drop_packets(socket.socket(fileno=os.dup(int(link.name))))
    os.kill(os.getpid(), signal.SIGSTOP)


if __name__ == "__main__":
    main()

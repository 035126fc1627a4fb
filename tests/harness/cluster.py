"""Several servers that form one cluster."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.server import PATIENCE_S, Server


class Cluster:
    """Members at 127.0.0.1, 127.0.0.2 and so on, all with the same port."""

    def __init__(self, binary: Path, home: Path, port: int, size: int, flags: Sequence[object] = ()) -> None:
        self.members = [Server(binary, home / f"member{n}", f"127.0.0.{n}", port) for n in range(1, size + 1)]
        for member in self.members:
            member.flags = ["--cluster", self.addresses, *flags] if size > 1 else list(flags)

    def __iter__(self) -> Iterator[Server]:
        return iter(self.members)

    def __getitem__(self, index: int) -> Server:
        return self.members[index]

    @property
    def addresses(self) -> str:
        return ",".join(member.address for member in self.members)

    def launch(self) -> None:
        """Starts the members that are not running."""
        for member in self.members:
            if not member.running:
                member.launch()

    def start(self) -> "Cluster":
        """The same, and waits until each takes a write."""
        self.launch()
        for member in self.members:
            member.await_ready()
            await_writable(member)
        return self

    def start_guarded(self, password: str) -> "Cluster":
        """The same with authentication on, and makes the first administrator, as whom the members are then asked."""
        for member in self.members:
            member.flags += ["--auth", "--bcrypt-cost", 4]
        self.launch()
        first, deadline = self.members[0].await_ready(), time.monotonic() + PATIENCE_S
        while not (reply := first.post("/v1/auth/users/admin", data={"password": password})).ok:
            assert time.monotonic() < deadline, reply.text
            time.sleep(0.05)
        token = first.post("/v1/auth/login", data={"username": "nacos", "password": password}).json()["accessToken"]
        for member in self.members:
            member.token = token
        return self.start()

    def leader(self) -> Server:
        """Waits until the running members agree on one."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            running = [(member, member.status()) for member in self.members if member.running]
            named = {status["leader"] for _, status in running}
            for member, status in running:
                if named == {status["self"]}:
                    return member
            assert time.monotonic() < deadline, f"the members name these leaders: {named}"
            time.sleep(0.05)

    def followers(self) -> list[Server]:
        leader = self.leader()
        return [member for member in self.members if member is not leader]

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for member in self.members:
                stack.callback(member.close)


def await_writable(member: Server) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while (reply := member.try_publish("harness-probe", "x")).status_code != 200:
        assert time.monotonic() < deadline, f"{member} takes no write: {reply.text}\n{member.log}"
        time.sleep(0.05)

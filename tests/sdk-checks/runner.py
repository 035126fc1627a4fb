"""Builds check programs in a cache, runs them and counts their steps.

A program reads CHECK_* variables (see `environment`) and writes these lines to standard output:

    @@ ok STEP          @@ FAIL STEP: why          @@ skip STEP: why
    @@ restart          the runner restarts the server, then writes a line to the program's input
    @@ done             the last line; a program that ends without it has failed
"""

import abc
import argparse
import collections
import contextlib
import fcntl
import hashlib
import http.client
import ipaddress
import os
import queue
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nacre-checks"
SILENCE_LIMIT = 300  # seconds that one step may take
RESTART_LIMIT = 300


class Check(abc.ABC):
    """Sources (files, or folders of them), how to build them and how to start the result."""

    def __init__(self, sources: list[Path]) -> None:
        self.sources = sources

    @abc.abstractmethod
    def build(self) -> list[list[str]]:
        """The commands to run in the build folder."""

    @abc.abstractmethod
    def command(self, built: Path, scratch: Path) -> list[str | Path]:
        """Starts the program."""

    def files(self) -> dict[Path, Path]:
        """Maps each source file's name in the build folder to the file."""
        found = {}
        for source in self.sources:
            if source.is_dir():
                found.update({p.relative_to(source): p for p in source.rglob("*") if p.is_file()})
            else:
                found[Path(source.name)] = source
        return dict(sorted(found.items()))

    def prepare(self, name: str) -> Path:
        """Returns the build folder. It is named after its inputs, so an edit causes a new build."""
        files = self.files()
        inputs = [(str(key), path.read_bytes()) for key, path in files.items()], self.build()
        folder = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "built").exists():
                print(f"building {name}", flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                for key, path in files.items():
                    (folder / key).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, folder / key)
                for command in self.build():
                    result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
                    if result.returncode:
                        print((result.stdout + result.stderr).decode(errors="replace"), file=sys.stderr)
                    result.check_returncode()
                (folder / "built").touch()
        return folder


class Java(Check):
    def __init__(self, main_class: str, sources: list[Path], sdk: str | None = None) -> None:
        super().__init__(sources)
        self.main_class, self.sdk = main_class, sdk

    def build(self) -> list[list[str]]:
        version = [f"-Dsdk.version={self.sdk}"] if self.sdk else []
        fetch = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        sources = [str(name) for name in self.files() if name.suffix == ".java"]
        return [
            ["mvn", "-B", "-q", "-Dstyle.color=never", fetch, "-DoutputDirectory=lib", *version],
            ["javac", "-encoding", "UTF-8", "-parameters", "-proc:none", "-cp", "lib/*", "-d", "classes", *sources],
        ]

    def command(self, built: Path, scratch: Path) -> list[str | Path]:
        (scratch / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        properties = {
            "user.home": scratch,  # snapshots, caches and logs all lie below it
            "file.encoding": "UTF-8",
            "jdk.net.hosts.file": scratch / "hosts",
            "com.alibaba.nacos.client.local.ip": "127.0.0.1",
            "com.alibaba.nacos.client.naming.local.ip": "127.0.0.1",
            "nacos.use.cloud.namespace.parsing": "false",
            "nacos.use.endpoint.parsing.rule": "false",
            "nacos.remote.client.grpc.timeout": 15000,
            "org.slf4j.simpleLogger.showDateTime": "true",
        }
        return [
            "java",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx384m",
            *(f"-D{key}={value}" for key, value in properties.items()),
            "-cp",
            f"{built}/classes:{built}/lib/*",
            self.main_class,
        ]


class Go(Check):
    def build(self) -> list[list[str]]:
        return [["go", "build", "-buildvcs=false", "-o", "check", "."]]

    def command(self, built: Path, scratch: Path) -> list[str | Path]:
        return [built / "check"]


class Python(Check):
    def __init__(self, script: Path) -> None:
        super().__init__([script.with_name("requirements.txt")])
        self.script = script

    def build(self) -> list[list[str]]:
        return [
            ["python3", "-m", "venv", "venv"],
            ["venv/bin/pip", "install", "-q", "--disable-pip-version-check", "-r", "requirements.txt"],
        ]

    def command(self, built: Path, scratch: Path) -> list[str | Path]:
        return [built / "venv/bin/python", self.script]


class Node(Check):
    def __init__(self, script: Path) -> None:
        super().__init__([script.with_name("package.json"), script.with_name("package-lock.json")])
        self.script = script

    def build(self) -> list[list[str]]:
        return [["npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]]

    def command(self, built: Path, scratch: Path) -> list[str | Path]:
        return ["env", f"NODE_PATH={built}/node_modules", "node", self.script]


def loopback_servers(text: str) -> str:
    for server in text.split(","):
        host, _, port = server.partition(":")
        try:
            valid = ipaddress.IPv4Address(host).is_loopback and port.isdigit() and 0 < int(port) < 64536
        except ValueError:
            valid = False
        if not valid:
            raise argparse.ArgumentTypeError(f"{server!r} is not ADDRESS:PORT with an address in 127.0.0.0/8")
    return text


def java_tls_options(options: argparse.Namespace) -> str:
    """Every JVM reads these from JAVA_TOOL_OPTIONS."""
    grpc = "nacos.remote.client.rpc.tls."
    properties = {
        f"{grpc}enable": "true",
        f"{grpc}trustAll": "false",
        f"{grpc}trustCollectionChainPath": f"file:{options.cacert}",
    }
    if options.client_cert:
        properties[f"{grpc}mutualAuth"] = "true"
        properties[f"{grpc}certChainFile"] = f"file:{options.client_cert}"
        properties[f"{grpc}certPrivateKey"] = f"file:{options.client_key}"
    else:
        properties |= {"tls.enable": "true", "tls.client.authServer": "true"}
        properties["tls.client.trustCertPath"] = options.cacert
    return " ".join(f"'-D{key}={value}'" for key, value in properties.items())


def environment(options: argparse.Namespace, scratch: Path) -> dict[str, str]:
    """Nothing but PATH is inherited: SDKs read proxies, cloud keys and address servers from variables."""
    # Whatever else it is told, the Java SDK logs in with plain HTTP unless the address says otherwise.
    scheme = "https://" if options.cacert and not options.client_cert else ""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(scratch),
        "LANG": "C.UTF-8",
        "CHECK_ID": "c" + uuid.uuid4().hex[:10],  # a prefix for every name, so runs cannot meet
        "CHECK_SERVER": ",".join(scheme + server for server in options.server.split(",")),
        "CHECK_USER": options.user or "",
        "CHECK_PASSWORD": options.password or "",
        "CHECK_SLOW": "1" if options.slow else "",
        "CHECK_REQUIRE_V3": "1" if options.require_v3 else "",
        "CHECK_RESTART": "1" if options.restart_cmd else "",
        **({"JAVA_TOOL_OPTIONS": java_tls_options(options)} if options.cacert else {}),
    }


def serving(server: str, options: argparse.Namespace) -> bool:
    connection = http.client.HTTPConnection(server, timeout=5)
    if options.cacert and not options.client_cert:
        trust = ssl.create_default_context(cafile=options.cacert)
        connection = http.client.HTTPSConnection(server, timeout=5, context=trust)
    with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(connection):
        for route in ("v1/console/health/readiness", "v3/admin/core/state/readiness"):
            connection.request("GET", f"/nacos/{route}")
            reply = connection.getresponse()
            reply.read()
            if reply.status == 200:
                return True
    return False


def restart(options: argparse.Namespace, log: TextIO) -> None:
    subprocess.run(
        options.restart_cmd,
        shell=True,
        check=True,
        timeout=RESTART_LIMIT,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
    )
    deadline = time.monotonic() + RESTART_LIMIT
    while not any(serving(server, options) for server in options.server.split(",")):
        if time.monotonic() > deadline:
            raise TimeoutError("no server became ready after the restart")
        time.sleep(0.5)


def steps(check: Check, built: Path, scratch: Path, options: argparse.Namespace) -> Iterator[Sequence[str]]:
    """Runs one program and yields (verdict, text) for each of its steps."""
    lines: queue.Queue[str | None] = queue.Queue()
    with open(scratch / "output.log", "a", buffering=1) as log:
        program = subprocess.Popen(
            check.command(built, scratch),
            cwd=scratch,
            env=environment(options, scratch),
            start_new_session=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
            errors="replace",
        )

        def read() -> None:
            assert program.stdout is not None
            for line in program.stdout:
                log.write(line)
                if line.startswith("@@ "):
                    lines.put(line[3:].strip())
            lines.put(None)

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        try:
            while (line := lines.get(timeout=SILENCE_LIMIT)) != "done":
                if line is None:
                    yield "FAIL", "the program ended before its last step"
                    break
                if line == "restart":
                    restart(options, log)
                    print(file=program.stdin, flush=True)
                else:
                    yield line.split(" ", 1)
        except queue.Empty:
            yield "FAIL", f"no step finished within {SILENCE_LIMIT} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            program.wait()
            reader.join(5)


def run(name: str, check: Check, options: argparse.Namespace) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()

    def report(verdict: str, text: object) -> None:
        counts[verdict] += 1
        print(f"{verdict:4} {name}: {text}", flush=True)

    scratch = None
    try:
        built = check.prepare(name)
        if options.prepare:
            report("ok", "prepared")
            return counts
        scratch, start = Path(tempfile.mkdtemp(prefix=f"nacre-check-{name}-")), time.monotonic()
        for verdict, text in steps(check, built, scratch, options):
            report(verdict, text)
        print(f"     {name} took {time.monotonic() - start:.0f} s", flush=True)
    except (OSError, subprocess.SubprocessError) as error:
        report("FAIL", error)
    if scratch and (counts["FAIL"] or options.keep_logs):
        print(f"     logs are in {scratch}", flush=True)
    elif scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    return counts


def main(checks: dict[str, Check]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--server", type=loopback_servers, default="127.0.0.1:8848", metavar="A:P[,A:P...]")
    parser.add_argument("--user")
    parser.add_argument("--password")
    parser.add_argument("--cacert", type=os.path.abspath, help="Java checks use TLS, and trust this authority")
    parser.add_argument("--client-cert", type=os.path.abspath, help="they show this over gRPC, and leave HTTP plain")
    parser.add_argument("--client-key", type=os.path.abspath)
    parser.add_argument("--prepare", action="store_true", help="only download and build")
    parser.add_argument("--slow", action="store_true", help="add the steps that wait for long timers")
    parser.add_argument("--require-v3", action="store_true", help="a missing Nacos 3 feature fails its step")
    parser.add_argument("--restart-cmd", metavar="CMD", help="add the recovery steps; CMD restarts the server")
    parser.add_argument("--keep-logs", action="store_true", help="keep the SDK logs of passing checks too")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(checks)} (default: all)")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in checks]:
        parser.error(f"no such check: {', '.join(unknown)}")
    if bool(options.user) != bool(options.password):
        parser.error("--user and --password go together")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that the program is stopped

    total: collections.Counter[str] = collections.Counter()
    for name in options.names or checks:
        total += run(name, checks[name], options)
    skipped = f", {total['skip']} skipped" if total["skip"] else ""
    print(f"{total['ok']} passed, {total['FAIL']} failed{skipped}")
    sys.exit(0 if total["ok"] and not total["FAIL"] else 1)

"""No module has a clock, a socket, a file, a thread or state of its own, or reaches outside its row."""

import subprocess

import pytest

from harness import ROOT
from rules import ROWS, find_violations, read_symbols

ARCHIVES = {module: ROOT / f"build/lib/libnacre_{module}.a" for module in ROWS}
IMPURE = "is not known to be free of I/O and hidden state"


def test_every_module_has_a_row_and_an_archive():
    assert {path.name for path in (ROOT / "modules").iterdir() if path.is_dir()} == set(ROWS)
    for archive in ARCHIVES.values():
        assert any(symbol.name.startswith("nacre_") for symbol in read_symbols(archive))


def test_the_archives_keep_the_rules():
    assert "\n".join(find_violations(ARCHIVES)) == ""


def call(function):
    return f"void {function}(void); void nacre_planted(void) {{ {function}(); }}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *(
            (call(function), f"{function} {IMPURE}")
            for function in [
                "clock_gettime",
                "rand",
                "socket",
                "fopen",
                "fprintf",
                "pthread_create",
                "setlocale",
                "getenv",
                "json_load_file",
            ]
        ),
        (call("nacre_http_respond"), "nacre_http_respond belongs to transport, which is outside the row"),
        (call("json_loadb"), "json_loadb belongs to jansson, which is outside the row"),
        ("int nacre_count;", "nacre_count is a mutable global"),
        ("static int seen = 1; int nacre_next(void) { return seen++; }", "seen is a mutable global"),
        ("_Thread_local const int nacre_mine = 1;", "nacre_mine is a mutable global"),
        ("void nacre_log(void) {}", "nacre_log is exported by base too"),
        ("int helper(void) { return 0; }", "helper is exported without the prefix nacre_"),
    ],
)
def test_a_planted_violation_is_found(tmp_path, source, expected):
    (tmp_path / "planted.c").write_text(source)
    subprocess.run(["cc", "-c", "-fno-builtin", "planted.c"], cwd=tmp_path, check=True)
    subprocess.run(["ar", "rc", "planted.a", "planted.o"], cwd=tmp_path, check=True)
    archives = {"raft": tmp_path / "planted.a", "base": ARCHIVES["base"], "transport": ARCHIVES["transport"]}
    assert find_violations(archives) == [f"raft: planted.o: {expected}"]

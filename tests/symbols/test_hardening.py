"""The release binary has the defences that the compiler and the linker offer."""

import re
import subprocess

from harness import ROOT

DEFENCES = {
    "position independent": r"\(FLAGS_1\).* PIE",
    "read-only relocations": r"GNU_RELRO",
    "bound at the start": r"\(FLAGS\).* BIND_NOW",
    "no executable stack": r"GNU_STACK.* RW +0",
    "stack protector": r"UND __stack_chk_fail",
    "fortified calls": r"UND __v?snprintf_chk",
}


def missing_defences(binary):
    listing = subprocess.check_output(["readelf", "-W", "-l", "-d", "--dyn-syms", binary], text=True, env={"LANG": "C"})
    return {name for name, pattern in DEFENCES.items() if not re.search(pattern, listing)}


def test_the_release_binary_is_hardened():
    assert missing_defences(ROOT / "build/bin/nacre") == set()


def test_a_binary_without_the_defences_is_noticed(tmp_path):
    (tmp_path / "bare.c").write_text("int main(void) { return 0; }")
    flags = ["-no-pie", "-fno-stack-protector", "-Wl,-z,norelro,-z,lazy,-z,execstack"]
    subprocess.run(["cc", *flags, "bare.c", "-o", "bare"], cwd=tmp_path, check=True)
    assert missing_defences(tmp_path / "bare") == set(DEFENCES)

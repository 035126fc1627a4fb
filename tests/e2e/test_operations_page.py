"""Runs the commands of docs/operations.md as they stand, but for the port."""

import contextlib
import os
import re
import signal
import subprocess

from harness import ROOT, reserve_port
from harness.server import BASE_ENVIRONMENT

END_OF_BLOCK = "-- end of block --"


def read_blocks(port):
    """Each sh block, with the first line of the output that the page shows after it."""
    page = (ROOT / "docs/operations.md").read_text().replace("8848", str(port))
    return re.findall(r"```sh\n(.*?)```\n(?:\n```text\n([^\n]*))?", page, re.DOTALL)


def test_the_operators_page_does_what_it_says(binary, tmp_path):
    with reserve_port() as port:
        blocks = read_blocks(port)
        script = "".join(f"{commands}echo '{END_OF_BLOCK}'\n" for commands, _ in blocks)
        environment = {**BASE_ENVIRONMENT, "PATH": f"{binary.parent}:{os.environ['PATH']}", "NACRE_PORT": str(port)}
        with (tmp_path / "output").open("w") as output:
            shell = subprocess.Popen(
                ["bash", "-ec", script], cwd=tmp_path, env=environment, stdout=output, stderr=output, process_group=0
            )
        try:
            shell.wait(120)
        except subprocess.TimeoutExpired:
            pass  # the output shows how far it got
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (tmp_path / "output").read_text()
    assert shell.wait() == 0, printed
    outputs = printed.split(f"{END_OF_BLOCK}\n")[:-1]
    assert len(outputs) == len(blocks) >= 8
    for (commands, expected), output in zip(blocks, outputs, strict=True):
        assert not expected or expected in output.splitlines(), commands + output

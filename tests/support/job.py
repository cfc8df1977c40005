"""A job that runs under `tracebay record` while a test controls it."""

import json
import os
import signal
import subprocess
import textwrap
import time
from contextlib import contextmanager, suppress

from support import puppet
from support.product import COMMAND, environment

# Runs each piece of Python that it is sent, and then says so.
SERVE = """
import json, sys
for line in sys.stdin:
    exec(json.loads(line))
    print("done", flush=True)
"""


def wait_for(condition, seconds=30):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Job:
    def __init__(self, tracebay, process, folder, log):
        self.tracebay, self.process, self.folder, self._log = tracebay, process, folder, log

    def send(self, script):
        self.process.stdin.write(json.dumps(textwrap.dedent(script)) + "\n")
        self.process.stdin.flush()

    def do(self, script):
        """Gives what the script printed."""
        self.send(script)
        printed = ""
        while (line := self.process.stdout.readline()) != "done\n":
            assert line, self.stderr
            printed += line
        return printed

    def command(self, name, *arguments, **options):
        return self.tracebay.run(name, self.folder, *arguments, **options)

    def status(self, *arguments):
        return json.loads(self.command("status", "--format", "json", *arguments).stdout)

    def snapshot(self):
        return self.tracebay.export_with("snapshot", self.folder)

    def finish(self):
        """Lets it end, and gives the status of `record`."""
        self.process.stdin.close()
        return self.process.wait(60)

    @property
    def stderr(self):
        return self._log.read_text()


@contextmanager
def running(tracebay, *flags, program=None, backends="puppet", env=None, launcher=(), name="job"):
    folder, log = tracebay.folder / name, tracebay.folder / f"{name}.log"
    command = [*launcher, COMMAND, "record", "-o", folder, "--backends", backends, *flags, "--"]
    own_env = puppet.puppet_environment() if "puppet" in backends or not program else {}
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [str(word) for word in [*command, *(program or puppet.program(SERVE))]],
            env=environment({**own_env, **(env or {})}),
            cwd=tracebay.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )
    with process:
        try:
            yield Job(tracebay, process, folder, log)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert "Sanitizer" not in log.read_text(), log.read_text()


def summary(tracebay, *inputs):
    return json.loads(tracebay.run("summary", *inputs, "--format", "json").stdout)

"""A private LTTng session daemon that lasts as long as the benchmark."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Report, expect, report_of, run_measured

NOBODY = 65534
# Members of the group "tracing" would be sent to the machine's own daemon.
NO_GROUP = "--group=tracebay-none"


class Lttng:
    def __init__(self, home: Path, program: Path) -> None:
        self.home = home
        # Root's daemon is the whole machine's, whatever LTTNG_HOME says.
        self.as_user = ["env", f"LTTNG_HOME={home}", "LTTNG_UST_ALLOW_BLOCKING=1"]
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            self.as_user += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        self.program = shutil.copy(program, home)
        self.client = [*self.as_user, "lttng", "--no-sessiond", NO_GROUP]

    def version(self) -> str:
        return run_measured(["pkg-config", "--modversion", "lttng-ust"]).stdout.strip()

    def off(self, threads: int, count: int) -> Report:
        return report_of([*self.as_user, self.program, threads, count])

    def on(self, threads: int, count: int) -> Report:
        trace = self.home / "trace"
        # Like Tracebay, it waits for its writer rather than drop events.
        channel = ["--subbuf-size=1M", "--num-subbuf=8", "--blocking-timeout=inf"]
        for words in (
            ["create", "bench", f"--output={trace}"],
            ["enable-channel", "--userspace", *channel, "ranges"],
            ["enable-event", "--userspace", "--channel=ranges", "bench:*"],
            ["start"],
        ):
            run_measured([*self.client, *words])
        report = report_of([*self.as_user, self.program, threads, count])
        run_measured([*self.client, "destroy"])
        counter = ["--component=sink.utils.counter", "--params=step=+0"]
        counted = run_measured(["babeltrace2", trace, *counter]).stdout
        events = [int(number) for number in re.findall(r"(\d+) Event message", counted)]
        expect("LTTng's events", events, [2 * threads * count])
        shutil.rmtree(trace)
        return report


@contextmanager
def private_daemon(program: Path) -> Iterator[Lttng]:
    with tempfile.TemporaryDirectory(prefix="tracebay-lttng-") as home:
        lttng = Lttng(Path(home), program)
        command = [*lttng.as_user, "lttng-sessiond", "--no-kernel", "--quiet", NO_GROUP]
        with subprocess.Popen(command, cwd=home) as daemon:
            try:
                deadline = time.monotonic() + 30
                while subprocess.run([*lttng.client, "list"], capture_output=True).returncode:
                    if daemon.poll() is not None or time.monotonic() > deadline:
                        sys.exit("error: LTTng's session daemon did not start")
                    time.sleep(0.05)
                yield lttng
            finally:
                daemon.terminate()

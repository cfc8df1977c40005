"""What a ring and a pause add to a server that replays a graph, and to a GPT-2 training step."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import harness

BARE, FLOOR = "Untraced", "CUPTI alone, whole graphs"
RING, NORMAL, PAUSED = "`--keep`", "`--keep --detail normal`", "`--paused`"
FLAGS = {
    RING: ["--keep", "1h"],
    NORMAL: ["--keep", "1h", "--detail", "normal"],
    PAUSED: ["--paused"],
}


class Server:
    def __init__(self, work: str, title: str, capture: Path) -> None:
        command: list[str | Path] = [sys.executable, Path(__file__).with_name("server.py"), work]
        if title in FLAGS:
            record = ["record", "--quiet", "--strict", "-o", str(capture), *FLAGS[title], "--"]
            command = [harness.COMMAND, *record, *command]
        elif title == FLOOR:
            command.append("libcupti.so.13")
        self.title, self.capture = title, capture
        self.times: list[float] = []
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout

    def median_of(self, count: int) -> float:
        print(count, file=self.requests, flush=True)
        return float(self.answers.readline())

    def summary(self) -> Any:
        command = [harness.COMMAND, "summary", self.capture, "--format", "json"]
        return json.loads(harness.run_measured(command).stdout)


def take_turns(
    work: str, titles: Sequence[str], turns: int, count: int, folder: Path
) -> list[Server]:
    """All live at once and use the same core, so that whatever the machine does reaches all."""
    servers = [Server(work, title, folder / f"{work}{n}") for n, title in enumerate(titles)]
    core = max(os.sched_getaffinity(0))
    for server in servers:
        pid = int(server.answers.readline())
        server.median_of(count)
        os.sched_setaffinity(pid, {core})
    for _ in range(turns):
        for server in servers:
            server.times.append(server.median_of(count))
    for server in servers:
        server.requests.close()
    for server in servers:
        harness.expect(f"the status of {server.title}", server.process.wait(), 0)
    return servers


def print_added(work: str, batches: Sequence[Sequence[Server]]) -> None:
    """Processes differ by more than a pause costs, so each is one sample."""
    added: dict[str, list[float]] = {}
    bare_times = []
    for servers in batches:
        bare = [statistics.median(server.times) for server in servers if server.title == BARE]
        bare_times += bare
        for server in servers:
            share = statistics.median(server.times) / statistics.mean(bare) - 1
            added.setdefault(server.title, []).append(100 * share)
    variance = {title: statistics.variance(each) / len(each) for title, each in added.items()}
    rows = [[BARE, str(len(bare_times)), harness.Samples(bare_times).show("us")]]
    for title in list(added)[1:]:
        margin = 2 * math.sqrt(variance[title] + variance[BARE])
        rows.append(
            [title, str(len(added[title])), f"{statistics.mean(added[title]):+.2f}% ± {margin:.2f}"]
        )
    harness.print_table([work.capitalize(), "Processes", "Added, with two standard errors"], rows)
    print()


def measure(
    work: str, copies: Mapping[str, int], batch_count: int, turns: int, count: int, folder: Path
) -> dict[str, Server]:
    """Prints what each kind adds, and gives one server of each."""
    titles = [
        title for copy in range(max(copies.values())) for title in copies if copy < copies[title]
    ]
    batches = []
    for batch in range(batch_count):
        harness.progress(f"always on: {work} {batch + 1} of {batch_count}")
        (folder / f"{work}{batch}").mkdir()
        batches.append(take_turns(work, titles, turns, count, folder / f"{work}{batch}"))
    print_added(work, batches)
    return {server.title: server for server in batches[0]}


def compare_always_on(batch_count: int) -> None:
    turns, replays, steps = 6, 300, 5
    with tempfile.TemporaryDirectory() as folder:
        copies = {BARE: 8, FLOOR: 3, RING: 3, NORMAL: 1, PAUSED: 8}
        servers = measure("graph", copies, batch_count, turns, replays, Path(folder))
        counts = {row["name"]: row["count"] for row in servers[RING].summary()["activities"]}
        whole = sum(count for name, count in counts.items() if name.startswith("CUDA graph"))
        harness.expect("whole graphs", whole, (turns + 1) * replays)
        kernels = servers[NORMAL].summary()["totals"]["kernels"]["count"]
        harness.expect("kernels in the graph", kernels // whole, 60)

        copies = {BARE: 2, RING: 1, NORMAL: 1, PAUSED: 2}
        servers = measure("training", copies, batch_count, turns, steps, Path(folder))
        harness.expect("paused kernels", servers[PAUSED].summary()["totals"]["kernels"]["count"], 0)
        summary = servers[NORMAL].summary()
        harness.expect("steps", len(summary["steps"]), (turns + 1) * steps)
        size = sum(file.stat().st_size for file in servers[NORMAL].capture.iterdir())
        records = summary["totals"]["records"]
        print(f"With operators, GPT-2's {records:,} records take {size / records:.1f} bytes each.")

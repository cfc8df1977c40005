"""What a ring and a pause add to a server that replays a graph, and to a GPT-2 training step."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import harness
from harness import Samples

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
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def median_of(self, count: int) -> float:
        assert self.process.stdin and self.process.stdout
        print(count, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def finish(self) -> None:
        self.process.communicate()
        harness.expect(f"the status of {self.title}", self.process.returncode, 0)

    def summary(self) -> Any:
        command = [harness.COMMAND, "summary", self.capture, "--format", "json"]
        return json.loads(harness.run_measured(command).stdout)


def take_turns(
    work: str, titles: Sequence[str], turns: int, count: int, folder: Path
) -> dict[str, Server]:
    """All live at once, so that a drift of the machine reaches all. Prints what each adds."""
    harness.progress(f"always on: {work}")
    servers = [Server(work, title, folder / f"{work}{n}") for n, title in enumerate(titles)]
    _, *rounds = ([server.median_of(count) for server in servers] for _ in range(turns + 1))
    for server in servers:
        server.finish()
    rows = [[BARE, Samples(times[0] for times in rounds).show("us"), ""]]
    for index, title in enumerate(titles[1:], 1):
        added = Samples(100 * (times[index] / times[0] - 1) for times in rounds)
        rows.append([title, Samples(times[index] for times in rounds).show("us"), added.percent()])
    harness.print_table([work.capitalize(), "Median", "Added"], rows)
    print()
    return {server.title: server for server in servers}


def compare_always_on(turns: int) -> None:
    replays, steps = 500, 5
    with tempfile.TemporaryDirectory() as folder:
        titles = [BARE, "Untraced, again", FLOOR, *FLAGS]
        servers = take_turns("graph", titles, turns, replays, Path(folder))
        counts = {row["name"]: row["count"] for row in servers[RING].summary()["activities"]}
        whole = sum(count for name, count in counts.items() if name.startswith("CUDA graph"))
        harness.expect("whole graphs", whole, (turns + 1) * replays)
        kernels = servers[NORMAL].summary()["totals"]["kernels"]["count"]
        harness.expect("kernels in the graph", kernels // whole, 60)

        titles.remove(FLOOR)
        servers = take_turns("training", titles, turns, steps, Path(folder))
        harness.expect("paused kernels", servers[PAUSED].summary()["totals"]["kernels"]["count"], 0)
        summary = servers[NORMAL].summary()
        harness.expect("steps", len(summary["steps"]), (turns + 1) * steps)
        size = sum(file.stat().st_size for file in servers[NORMAL].capture.iterdir())
        records = summary["totals"]["records"]
        print(f"With operators, GPT-2's {records:,} records take {size / records:.1f} bytes each.")

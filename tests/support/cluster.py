"""A seeded simulation of a job on several hosts, as Kineto files. Times are microseconds.

In each step a rank loads a batch and computes. Then the ranks of a host reduce among themselves,
and each reduces with those that have its place on the other hosts.
"""

import random
from dataclasses import dataclass, field

from support.kineto_files import kernel, launch, span, step, write_trace

BASE_NS = 1_790_000_000_000_000_000
FIRST_STEP = 100_000
LOAD, COMPUTE, TRANSFER = 1_000, 100_000, 300
ELEMENTS = 1_000_000
NCCL = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


@dataclass
class Cluster:
    hosts: int = 4
    ranks_in_host: int = 4
    steps: int = 20
    seed: int = 1
    jitter: float = 0.03
    max_offset: int = 50_000
    slow_devices: dict = field(default_factory=dict)  # By rank, a factor.
    slow_loaders: dict = field(default_factory=dict)  # By rank, more microseconds.
    recorded: tuple = ("Process Group Name", "Seq")
    groups_hosts: bool = True  # Otherwise there is one all-reduce of all ranks.

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.ranks = self.hosts * self.ranks_in_host
        self.clocks = [(0, 0)] + [
            (self.random.uniform(-1, 1) * self.max_offset, self.random.uniform(-50e-6, 50e-6))
            for _ in range(self.hosts - 1)
        ]
        self.events = [[] for _ in range(self.ranks)]  # On the true clock.
        self.waits = [0] * self.ranks
        self._now = [FIRST_STEP] * self.ranks
        for number in range(self.steps):
            self._run_step(number)

    def offset(self, rank, time):
        offset, drift = self.clocks[rank // self.ranks_in_host]
        return offset + drift * time

    @property
    def end(self):
        return max(self._now)

    def _run(self, rank, name, duration, **args):
        events, start = self.events[rank], self._now[rank]
        correlation = len(events)
        events += [launch(start - 5, correlation)]
        events += [kernel(name, start, duration, correlation=correlation, **args)]
        self._now[rank] += duration

    def _all_reduce(self, members, name, number):
        arrivals = [self._now[rank] for rank in members]
        args = {"Process Group Name": name, "Seq": number}
        args = {key: args[key] for key in self.recorded}
        args.update({"Collective name": "allreduce", "dtype": "BFloat16"})
        args.update({"In msg nelems": ELEMENTS, "Group size": len(members)})
        last = max(arrivals)
        for rank, arrival in zip(members, arrivals, strict=True):
            self.waits[rank] += last - arrival
            self._run(rank, NCCL, last - arrival + TRANSFER + self.random.uniform(0, 5), **args)
            self._now[rank] += 20

    def _run_step(self, number):
        starts, width = list(self._now), self.ranks_in_host
        for rank in range(self.ranks):
            loading = LOAD + self.slow_loaders.get(rank, 0)
            self.events[rank].append(span("input", starts[rank] + 1, loading + 50))
            self.events[rank].append(span("decode images", starts[rank] + 2, loading))
            self._now[rank] += loading + 100
            pace = self.slow_devices.get(rank, 1) * self.random.gauss(1, self.jitter)
            self._run(rank, "gemm", COMPUTE * pace)
        if self.groups_hosts:
            for host in range(self.hosts):
                self._all_reduce(range(host * width, (host + 1) * width), f"host {host}", number)
            for place in range(width):
                self._all_reduce(range(place, self.ranks, width), f"place {place}", number)
        else:
            self._all_reduce(range(self.ranks), "0", number)
        for rank, start in enumerate(starts):
            self.events[rank].append(step(number, start, self._now[rank] - start - 1))

    def write(self, folder, keeps=lambda rank, event: True, base=BASE_NS):
        for rank, events in enumerate(self.events):
            shown = [
                {**event, "ts": round(event["ts"] + self.offset(rank, event["ts"]), 3)}
                | {"dur": round(event["dur"], 3)}
                for event in events
                if keeps(rank, event)
            ]
            keys = {"distributedInfo": {"rank": rank, "world_size": self.ranks}}
            keys["host_name"] = f"node{rank // self.ranks_in_host}"
            write_trace(folder / f"{rank}.json", shown, baseTimeNanoseconds=base, **keys)
        return folder

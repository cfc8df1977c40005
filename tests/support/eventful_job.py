"""A made-up job with a bit of everything that tables hold, and figures to compare them by."""

import random

from support import capture_builder as cb
from support import counters

MS = 1_000_000
STEPS = 4
GRAPH_FIELDS = [("graph operators", cb.STRING), ("graph ranges", cb.STRING)]
COMMUNICATION = 8


def build(seed, **process):
    rng = random.Random(seed)
    job = cb.CaptureBuilder(**process)
    operator = job.schema("cpu_op", cb.OTHER, place=0)
    wait = job.schema("acme_sync", cb.SYNC, place=0)
    kinds = {
        "gemm": job.schema("kernel", cb.KERNEL, flow=cb.FLOW_END),
        "allreduce": job.schema("kernel", COMMUNICATION, flow=cb.FLOW_END),
        "zero": job.schema("gpu_memset", cb.FILL, flow=cb.FLOW_END),
    }
    copy = job.schema("gpu_memcpy", cb.COPY, [("bytes", cb.UINT)], flow=cb.FLOW_END)
    replayed = job.schema("kernel", cb.KERNEL, GRAPH_FIELDS, flow=cb.FLOW_END)
    tracks = [job.track(stream, device) for device in (0, 1) for stream in (7, 8)]
    power = counters.sampler(job, "Power", counters.measured(value="W"))
    measure = counters.profiler(job, counters.measured(cycles="cycles"))

    for step in range(STEPS):
        origin = (1 + step * 20) * MS
        job.annotation(f"ProfilerStep#{step}", origin, origin + 18 * MS)
        job.annotation("forward", origin, origin + 8 * MS)
        job.annotation("layer > 0", origin + MS, origin + 6 * MS)
        job.annotation("forward", origin + 2 * MS, origin + 4 * MS)
        job.annotation("task", origin + 9 * MS, origin + 12 * MS, args={"stretch": True})
        job.annotation("checkpoint", origin + MS, origin + MS, shape=cb.INSTANT)
        job.record(wait, "acmeWait", origin + 17 * MS, origin + 17 * MS + rng.randrange(MS))
        power(origin, rng.randrange(100, 700))
        for number in range(40):
            time, id_ = origin + number * MS // 2 + 1000, step * 100 + number + 1
            for depth in range(rng.randrange(4)):
                name = rng.choice(["aten::linear", "aten::mm", "aten::to"])
                job.record(operator, name, time + depth, time + 9000 - depth)
            if number % 10 != 9:
                job.launch(time + 100, time + 5000, id_)
            start = time + rng.randrange(10_000, 4 * MS)
            work = start, start + rng.randrange(2 * MS), rng.choice(tracks), id_
            if number % 8 == 0:
                job.record(copy, "Memcpy HtoD", *work, [rng.randrange(1 << 20)])
            elif number % 8 == 1:
                job.record(replayed, "node", *work, ["aten::conv > aten::cudnn", "block"])
            elif number == 2:
                measure("measured", *work[:2], id_, rng.randrange(1000))
            else:
                name = rng.choice(list(kinds))
                job.record(kinds[name], name, *work)
    job.kernel("too early", 5 * MS, 4 * MS)
    return job


def write_ranks(folder, count=2):
    """Ranks with equal pids on different hosts."""
    return [
        build(rank, rank=rank, world_size=count, host=f"node{rank}").write(folder, name=f"r{rank}")
        for rank in range(count)
    ]

"""Builds small Kineto traces, and asks `tracebay summary` about them. Times are microseconds."""

import csv
import io
import json

HOST_PID = 100


def host(cat, name, ts, dur, tid=HOST_PID, pid=HOST_PID, **args):
    place = {"pid": pid, "tid": tid}
    return {"ph": "X", "cat": cat, "name": name, **place, "ts": ts, "dur": dur, "args": args}


def work(cat, name, ts, dur, device=0, stream=7, **args):
    event = host(cat, name, ts, dur, tid=stream, pid=device, **args)
    event["args"].update(device=device, stream=stream)
    return event


def kernel(name, ts, dur, **args):
    return work("kernel", name, ts, dur, **args)


def launch(ts, correlation, **place):
    return host("cuda_runtime", "cudaLaunchKernel", ts, 1, correlation=correlation, **place)


def span(name, ts, dur, **place):
    return host("user_annotation", name, ts, dur, **place)


def operator(name, ts, dur, **args):
    return host("cpu_op", name, ts, dur, **args)


def step(number, ts, dur):
    return span(f"ProfilerStep#{number}", ts, dur)


def write_trace(path, events, rank=None, **keys):
    if rank is not None:
        keys["distributedInfo"] = {"rank": rank}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({**keys, "traceEvents": events}))
    return path


def summary(tracebay, *inputs, **options):
    return json.loads(tracebay.run("summary", *inputs, "--format", "json", **options).stdout)


def summary_of(tracebay, events, **keys):
    return summary(tracebay, write_trace(tracebay.folder / "trace.json", events, **keys))


def csv_rows(tracebay, *inputs):
    text = tracebay.run("summary", *inputs, "--format", "csv").stdout
    return list(csv.DictReader(io.StringIO(text)))


def pick(item, *keys):
    return tuple(item[key] for key in keys)

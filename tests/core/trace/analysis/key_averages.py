"""Prints each operator's own device time in a Kineto file, as torch.profiler adds it up.

A file cannot be loaded back into a profiler. So its events are handed to the same classes, with
the links that the profiler makes: device work belongs to the operator with its External id.
"""

import gzip
import json
import sys

from torch.autograd.profiler_util import EventList, FunctionEvent

with gzip.open(sys.argv[1]) as file:
    slices = [event for event in json.load(file)["traceEvents"] if event["ph"] == "X"]

operators = {}
for event in slices:
    if event["cat"] == "cpu_op":
        number, start = event["args"]["External id"], event["ts"]
        operators[number] = FunctionEvent(
            number,
            event["name"],
            event["tid"],
            start,
            start + event["dur"],
            use_device="cuda",
            stack=[],
        )
for event in slices:
    if event["cat"] in ("kernel", "gpu_memcpy", "gpu_memset"):
        operators[event["args"]["External id"]].append_kernel(event["name"], 0, event["dur"])

events = EventList(operators.values(), use_device="cuda")
events._build_tree()
averages = events.key_averages()
print(
    json.dumps({row.key: [row.self_device_time_total, row.device_time_total] for row in averages})
)

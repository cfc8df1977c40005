"""Adds counters and result tables to a made-up capture."""

from support import capture_builder as cb

MS = cb.SECOND // 1000


def measured(**units):
    """Fields of real numbers. An underscore in a key is a space."""
    return [(key.replace("_", " "), cb.DOUBLE, 0, 0, unit) for key, unit in units.items()]


def sampler(capture, name, fields, source=1, **track):
    """Gives `sample(time, *values)` for a counter on a device."""
    schema = capture.schema("telemetry", cb.COUNTER, fields, source, shape=cb.COUNTER_SHAPE)
    track = capture.track(stream=90, source=source, **track)
    return lambda time, *values: capture.record(schema, name, time, time, track, values=values)


def profiler(capture, fields):
    """Gives `run(name, start, end, correlation, *values)` for a kernel with counters."""
    schema = capture.schema("metrics", cb.COUNTER, fields, flow=cb.FLOW_END)

    def run(name, start, end, correlation, *values):
        capture.record(schema, name, start, end, capture.track(stream=91), correlation, values)
        capture.kernel(name, start, end, correlation)

    return run


def add_table(capture, title, fields, rows):
    schema = capture.schema("results", cb.COUNTER, fields, shape=cb.ROW, place=0)
    for row in rows:
        capture.record(schema, title, values=row)

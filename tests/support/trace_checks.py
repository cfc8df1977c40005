"""What holds for every export of a capture, and ways to look at one."""

from collections import defaultdict

from support.capture_builder import START


def notices(trace):
    return [notice["text"] for notice in trace.json["tracebay"]["notices"]]


def named(trace, name, ph="X", **fields):
    """The one event with this name."""
    (found,) = trace.select(ph=ph, name=name, **fields)
    return found


def span(trace, event, start=START):
    """An event's start and end, in ns after `start`."""
    begin = trace.unix_ns(event) - start
    return begin, begin + int(event.get("dur", 0) * 1000)


def lanes(trace):
    """The name of each (pid, tid)."""
    events = trace.select(ph="M", name="thread_name")
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events}
    assert len(names) == len(events)
    return names


def check(trace):
    """Asserts the timeline's promises, and returns the trace."""
    rows = defaultdict(list)
    for event in trace.select(ph="X"):
        rows[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert set(rows) <= set(lanes(trace))
    for slices in rows.values():
        open_ends = []
        for start, end in sorted(slices, key=lambda times: (times[0], -times[1])):
            open_ends = [open_end for open_end in open_ends if open_end > start]
            assert not open_ends or end <= open_ends[-1], "slices partly overlap"
            open_ends.append(end)

    starts, ends = ([(e["id"], e["name"]) for e in trace.select(ph=ph)] for ph in "sf")
    assert sorted(starts) == sorted(ends)
    anchors = {
        (event["pid"], event["tid"], event["ts"], event["args"].get("correlation"))
        for event in trace.select(ph="X")
    }
    for flow in trace.select(cat="ac2g"):
        assert (flow["pid"], flow["tid"], flow["ts"], flow["id"]) in anchors

    for backend in trace.json["tracebay"]["backends"]:
        assert backend["emitted"] == backend["written"] + backend["dropped"]
    return trace


def export(tracebay, *builders, options=()):
    """Writes the builders' files into one folder, exports it, and checks the result."""
    folder = tracebay.folder / "built"
    for index, builder in enumerate(builders):
        builder.write(folder, name=f"file{index}")
    return check(tracebay.export(folder, *options))

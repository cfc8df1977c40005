"""A trace's account of emitted, written and dropped records."""


def account(trace, backend="puppet"):
    """The one process's account of a backend, checked to add up."""
    (found,) = [entry for entry in trace.json["tracebay"]["backends"] if entry["name"] == backend]
    assert found["emitted"] == found["written"] + found.get("aged_out", 0) + found["dropped"]
    assert found["dropped"] == sum(found.get("dropped_by_reason", {}).values())
    return found


def numbers(events):
    """The argument `n` of each event, in order."""
    return sorted(event["args"]["n"] for event in events)

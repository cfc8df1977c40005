"""Traces accelerators from Python.

with tracebay.profile() as profile:
    with tracebay.range("solve", size=1024):
        ...
profile.export("trace.json")
"""

from ._annotations import add_metadata, counter, instant, is_recording, range, step
from ._control import pause, resume, snapshot
from ._library import Error, library
from ._load import Table, Trace, TraceWarning, load
from ._profile import Schedule, profile
from ._rows import Activity, Backend, Counts
from ._session import backends, put_hooks_in_place, shutdown

put_hooks_in_place()
del put_hooks_in_place

__version__: str = library.tracebay_version().decode()

__all__ = [
    "Activity",
    "Backend",
    "Counts",
    "Error",
    "Schedule",
    "Table",
    "Trace",
    "TraceWarning",
    "add_metadata",
    "backends",
    "counter",
    "instant",
    "is_recording",
    "load",
    "pause",
    "profile",
    "range",
    "resume",
    "shutdown",
    "snapshot",
    "step",
]

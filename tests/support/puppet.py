"""Lets a Python program call the host's table as a plugin would, and the C API as a framework.

In a test, `record(tracebay, script)` runs the script under `tracebay record`, with this module's
names and `p = Puppet()` in scope. The standard library is all that it needs.
"""

import ctypes as c
import os
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

OK, ARMED, FAILED, INVALID_ARGUMENT, WRONG_STATE, UNAVAILABLE = 0, 1, -1, -2, -3, -4
OTHER, KERNEL, COPY, FILL, MEMORY, RUNTIME, DRIVER, SYNC, COMMUNICATION, OVERHEAD = range(10)
COUNTER, RANGE = 10, 11
SLICE, INSTANT, SERIES, ROW = range(4)
NO_FLOW, FLOW_START, FLOW_END = range(3)
INT, UINT, DOUBLE, BOOL, STRING, JSON, HANDLE, TIMESTAMP, DURATION, ARRAY = range(10)
REALTIME, MONOTONIC, MONOTONIC_RAW = 1, 2, 3
QUEUE_HANDLE, PLACED = 1, 2
QUOTED, RUNNING_TOTAL = 1, 2
OPERATOR_SCOPE, RANGE_SCOPE = 0, 1
RANGE_SPAN, OPERATOR_SPAN, DETACHED_SPAN = range(3)
STEP_BEGINS, STEP_ENDS = 0, 1

u16, u32, u64, i32, i64 = c.c_uint16, c.c_uint32, c.c_uint64, c.c_int32, c.c_int64
text, pointer, size = c.c_char_p, c.c_void_p, c.c_size_t


def _struct(base=c.Structure, **fields):
    return type("Struct", (base,), {"_fields_": list(fields.items())})


Value = _struct(c.Union, u=u64, i=i64, d=c.c_double, text=text)
Arg = _struct(key=text, type=u32, reserved=u32, value=Value)
Array = _struct(type=u32, count=u32, values=c.POINTER(Value))
Device = _struct(size=u32, index=u32, name=text, label=text, properties=c.POINTER(Arg), count=size)
Track = _struct(
    size=u32, device=u32, stream=u64, name=text, lane_name=text,
    flags=u32, tid=u32, spare_tids=u32, sort_index=i32,
)  # fmt: skip
Field = _struct(key=text, type=u16, flags=u16, length=u32)
Schema = _struct(
    size=u32, kind=u32, shape=u32, place=u32, flow=u32, clock=u32,
    category=text, fields=c.POINTER(Field), count=size, work=u32, reserved=u32,
    units=c.POINTER(text),
)  # fmt: skip
Record = _struct(
    schema=u32, name=u32, track=u32, absent=u32,
    start=u64, end=u64, correlation=u64, values=c.POINTER(Value),
)  # fmt: skip
Host = _struct(
    size=u32,
    abi_version=u32,
    get_extension=c.CFUNCTYPE(pointer, text),
    log=c.CFUNCTYPE(None, u64, u32, text),
    set_state=c.CFUNCTYPE(None, u64, i32, text),
    intern=c.CFUNCTYPE(u32, u64, text, size),
    declare_device=c.CFUNCTYPE(i32, u64, pointer),
    declare_track=c.CFUNCTYPE(u32, u64, pointer),
    declare_schema=c.CFUNCTYPE(u32, u64, pointer),
    declare_clock=c.CFUNCTYPE(u32, u64, text, u64),
    sample_clock=c.CFUNCTYPE(i32, u64, u32, u64, u64, u64),
    emit=c.CFUNCTYPE(i32, u64, pointer, size),
    link=c.CFUNCTYPE(i32, u64, u64, u32, u64),
    report_loss=c.CFUNCTYPE(None, u64, text, u64),
    add_metadata=c.CFUNCTYPE(i32, u64, pointer),
    declare_wrapping_clock=c.CFUNCTYPE(u32, u64, text, u64, u32),
)
Context = _struct(
    size=u32,
    reserved=u32,
    begin=c.CFUNCTYPE(u64, u64, u32, text, pointer, size),
    end=c.CFUNCTYPE(None, u64, pointer, size),
    instant=c.CFUNCTYPE(None, u64, text, pointer, size),
    mark_step=c.CFUNCTYPE(None, u64, u32),
    name_thread=c.CFUNCTYPE(None, u64, u32, text),
    name_stream=c.CFUNCTYPE(None, u64, text, u64, text),
)
Flight = _struct(
    size=u32,
    reserved=u32,
    enter=c.CFUNCTYPE(None, u64, text),
    leave=c.CFUNCTYPE(None, u64),
    set_oldest=c.CFUNCTYPE(None, u64, u32, u32, u64),
)
Options = _struct(size=u32, reserved=u32, backends=text, config=text, output=text)
Activity = _struct(
    size=u32, kind=u32, shape=u32, flow=u32, backend=text, category=text, name=text,
    start_ns=i64, end_ns=i64, device=i64, stream=i64, thread=i64,
    correlation=u64, operator_id=u64, range_id=u64, args=c.POINTER(Arg), arg_count=size,
    track=i64, track_name=text, device_name=text,
)  # fmt: skip
Counts = _struct(
    size=u32, state=i32, backend=text, message=text,
    emitted=u64, written=u64, dropped=u64, left_out=u64,
)  # fmt: skip
BackendInfo = _struct(
    size=u32, available=u32, name=text, version=text, path=text, library=text, reason=text
)

_TYPES = {int: INT, float: DOUBLE, bool: BOOL, str: STRING, bytes: STRING, list: ARRAY}
_MEMBERS = {INT: "i", DURATION: "i", DOUBLE: "d", STRING: "text", JSON: "text"}


def _bytes(value):
    return value.encode() if isinstance(value, str) else value


def _set(value, content, alive):
    kind = _TYPES[type(content)]
    if kind == ARRAY:
        items = (Value * len(content))()
        kinds = [_set(item, each, alive) for item, each in zip(items, content, strict=True)]
        alive.append(Array(kinds[0] if kinds else INT, len(items), items))
        content = c.addressof(alive[-1])
    setattr(value, _MEMBERS.get(kind, "u"), _bytes(content))
    return kind


def args_of(values):
    """A dict as an array of tracebay_arg."""
    args = (Arg * len(values))()
    args.arrays = []
    for arg, (key, value) in zip(args, values.items(), strict=True):
        arg.key, arg.type = _bytes(key), _set(arg.value, value, args.arrays)
    return args


def now():
    """Unix ns: the clock of schemas unless they name another."""
    return time.time_ns()


class Puppet:
    """One session's sink of the plugin `puppet` or `puppet2`. Make it once that has started."""

    def __init__(self, name="puppet"):
        self.library = c.CDLL(f"{os.environ['PUPPET_FOLDER']}/{name}.so")
        self.library.puppet_host.restype = c.POINTER(Host)
        self.library.puppet_sink.restype = self.library.puppet_kinds.restype = u64
        host = self.library.puppet_host()
        self.host = host.contents if host else None
        self.sink = self.library.puppet_sink()
        self._fields = {}
        self._schemas = {}
        self._launches = 0

    def intern(self, string):
        return self.host.intern(self.sink, _bytes(string), len(_bytes(string)))

    def device(self, index, name="Puppet", label=None, properties=None):
        args = args_of(properties or {})
        label = _bytes(label or f"PUPPET {index}")
        device = Device(c.sizeof(Device), index, _bytes(name), label, args, len(args))
        return self.host.declare_device(self.sink, c.byref(device))

    def track(self, device=0, stream=1, **members):
        self.device(device)
        members = {key: _bytes(value) for key, value in members.items()}
        track = Track(c.sizeof(Track), device, stream, **members)
        return self.host.declare_track(self.sink, c.byref(track))

    def schema(
        self, category, kind=OTHER, fields=None, *,
        on_device=False, flow=NO_FLOW, shape=SLICE, clock=REALTIME, work=None, units=None,
    ):  # fmt: skip
        """`fields` maps each key to a type, or to (type, flags, length). No `work` is ABI 1.0."""
        specs = {k: v if isinstance(v, tuple) else (v, 0, 0) for k, v in (fields or {}).items()}
        array = (Field * len(specs))(*(Field(_bytes(k), *v) for k, v in specs.items()))
        length = Schema.work.offset if work is None and not units else c.sizeof(Schema)
        head = (length, kind, shape, on_device, flow, clock, _bytes(category))
        declared = Schema(*head, array, len(array), work or 0)
        if units:
            declared.units = (text * len(units))(*map(_bytes, units))
        schema = self.host.declare_schema(self.sink, c.byref(declared))
        self._fields[schema] = specs
        return schema

    def emit(self, schema, name, start=0, end=0, *, track=0, correlation=0, args=None):
        """A field that `args` lacks is absent."""
        values, absent = [], 0
        for index, (key, (kind, _, length)) in enumerate(self._fields[schema].items()):
            value = (args or {}).get(key)
            if value is None:
                absent |= 1 << index
                values += [Value()] * max(length, 1)
                continue
            for item in value if length else [value]:
                member = "u" if kind == STRING else _MEMBERS.get(kind, "u")
                values.append(Value(**{member: self.intern(item) if kind == STRING else item}))
        array = (Value * len(values))(*values)
        record = Record(schema, self.intern(name), track, absent, start, end, correlation, array)
        return self.host.emit(self.sink, c.byref(record), 1)

    def _simple(self, category, kind, flow, name, start, end, track, correlation, args):
        fields = {key: _TYPES[type(value)] for key, value in (args or {}).items()}
        key = (category, *fields.items())
        if key not in self._schemas:
            on_device = flow == FLOW_END
            self._schemas[key] = self.schema(category, kind, fields, on_device=on_device, flow=flow)
        start = now() if start is None else start
        end = max(start, now()) if end is None else end
        options = {"track": track, "correlation": correlation, "args": args}
        return self.emit(self._schemas[key], name, start, end, **options)

    def launch(self, correlation, start=None, end=None, *, name="launch", thread=0, args=None):
        what = ("puppet_runtime", RUNTIME, FLOW_START)
        return self._simple(*what, name, start, end, thread, correlation, args)

    def kernel(
        self, name, start=None, end=None, *,
        correlation=0, device=0, stream=1, args=None, kind=KERNEL,
    ):  # fmt: skip
        """Device work. Give kind=COPY or kind=FILL for those."""
        category = {COPY: "gpu_memcpy", FILL: "gpu_memset"}.get(kind, "kernel")
        track = self.track(device, stream)
        return self._simple(category, kind, FLOW_END, name, start, end, track, correlation, args)

    @property
    def context(self):
        return Context.from_address(self.host.get_extension(b"tracebay.context/1"))

    @property
    def flight(self):
        return Flight.from_address(self.host.get_extension(b"tracebay.flight/1"))

    def set_oldest(self, name, correlation=1, stream=1):
        """None says that the stream has no unfinished work."""
        name = self.intern(name) if name else 0
        self.flight.set_oldest(self.sink, self.track(0, stream), name, correlation)

    def begin(self, name, role=RANGE_SPAN, **args):
        return self.context.begin(self.sink, role, _bytes(name), args_of(args), len(args))

    def end(self, span, **args):
        self.context.end(span, args_of(args), len(args))

    def work(self, name, length=1000):
        """A launch now, and its kernel."""
        self._launches += 1
        start = now()
        self.launch(self._launches, start, start + 10)
        self.kernel(name, start + 20, start + 20 + length, correlation=self._launches)

    def burst(self, count, stream=1, first=0):
        """Many kernels at native speed, numbered in their argument `n`."""
        self.library.puppet_burst(u64(stream), u64(first), u64(count))

    def hold(self, count):
        """Kernels that the plugin hands over only at its next flush or stop."""
        self.library.puppet_hold(u64(count))

    def calls(self):
        """What the host has called since this was last asked."""
        buffer = c.create_string_buffer(8192)
        self.library.puppet_calls(buffer)
        return buffer.value.decode().split()


class Api:
    """The C API. `api.step(u64(1))` calls tracebay_step and gives its status."""

    def __init__(self):
        self.library = c.CDLL(os.environ["PUPPET_LIBTRACEBAY"])
        self.library.tracebay_last_error.restype = text

    def __getattr__(self, name):
        return getattr(self.library, f"tracebay_{name}")

    def must(self, status):
        assert status == OK, self.last_error()

    def begin(self, name, args=None):
        array, handle = args_of(args or {}), u64()
        self.must(self.range_open(_bytes(name), array, size(len(array)), c.byref(handle)))
        return handle

    @contextmanager
    def range(self, name, args=None):
        handle = self.begin(name, args)
        yield handle.value
        self.must(self.range_close(handle))

    def create(self, **options):
        options = Options(c.sizeof(Options), **{k: _bytes(v) for k, v in options.items()})
        session = u64()
        self.must(self.session_create(c.byref(options), c.byref(session)))
        return session

    @contextmanager
    def session(self, **options):
        """Starts a session, and stops it without destroying it."""
        session = self.create(**options)
        self.must(self.session_start(session))
        yield session
        self.must(self.session_stop(session))

    def _collect(self, struct, function, *before):
        def plain(value):
            return value.decode() if isinstance(value, bytes) else value

        def visit(_context, seen):
            row = {name: plain(getattr(seen[0], name)) for name, _ in struct._fields_}
            if "args" in row:
                row["args"] = {
                    plain(arg.key): plain(getattr(arg.value, _MEMBERS.get(arg.type, "u")))
                    for arg in row["args"][: row["arg_count"]]
                }
            rows.append(row)
            return 0

        rows = []
        self.must(function(*before, c.CFUNCTYPE(i32, pointer, c.POINTER(struct))(visit), None))
        return rows

    def activities(self, session):
        return self._collect(Activity, self.session_read, session)

    def counts(self, session):
        rows = self._collect(Counts, self.session_read_counts, session)
        return {row["backend"]: row for row in rows}

    def backends(self):
        return {row["name"]: row for row in self._collect(BackendInfo, self.list_backends)}


def puppet_environment():
    from support.product import LIBRARY, built

    folder = built("tests/core/host/puppet")
    return {
        "TRACEBAY_PLUGIN_PATH": folder,
        "PUPPET_FOLDER": folder,
        "PUPPET_LIBTRACEBAY": LIBRARY,
        "PYTHONPATH": Path(__file__).parents[1],
    }


def program(script):
    """The command that runs a script with this module's names, `api` and `p` in scope."""
    prelude = "from support.puppet import *; api = Api(); p = Puppet()\n"
    return [sys.executable, "-S", "-c", prelude + textwrap.dedent(script)]


def record(tracebay, script, backends="puppet", env=None, **options):
    """Runs a script under `tracebay record`."""
    env = {**puppet_environment(), **(env or {})}
    return tracebay.record(*program(script), backends=backends, env=env, **options)


def embed(tracebay, script, backends="puppet", env=None, **options):
    """Runs a script that makes its own sessions, and in each a new Puppet()."""
    env = {**puppet_environment(), "TRACEBAY_BACKENDS": backends, **(env or {})}
    return tracebay.execute(*program(script), env=env, **options)

"""Writes capture files by docs/capture-format.md, with exact control over clocks and bytes.

Times are nanoseconds after the session's start. The builder puts them on the right clock.
"""

import itertools
import json
import struct
from dataclasses import dataclass

import xxhash

CHUNK_MAGIC = b"\xf1TBCHNK\x1f"
CHUNK_HEADER_SIZE = 96
START = 1_800_000_000_123_456_789  # Unix ns.
MONOTONIC_START, RAW_START, TICKS_START = 5_000_000_000_000, 4_999_000_000_000, 7_000_000_000_000
TICKS_PER_NS = 2
SECOND = 1_000_000_000

REALTIME, MONOTONIC, RAW = 1, 2, 3
OTHER, KERNEL, COPY, FILL, MEMORY, RUNTIME, DRIVER, SYNC = range(8)
COMMUNICATION, OVERHEAD, COUNTER, RANGE = range(8, 12)
SLICE, INSTANT, COUNTER_SHAPE, ROW = range(4)
FLOW_START, FLOW_END = 1, 2
INT, UINT, DOUBLE, BOOL, STRING, _, HANDLE, TIMESTAMP, DURATION = range(9)
QUOTED, RUNNING_TOTAL = 1, 2
QUEUE_HANDLE, PLACED = 1, 2
OPERATOR_SCOPE, RANGE_SCOPE = 0, 1


class Raw(int):
    """A time that goes into the capture as it is."""


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def _padded(data, filler=b"\0"):
    return data + filler * (-len(data) % 8)


def _checked(magic, body):
    return magic + struct.pack("<Q", xxhash.xxh3_64_intdigest(body)) + body


def _slot(value):
    return (
        struct.pack("<d", value) if isinstance(value, float) else struct.pack("<Q", value % 2**64)
    )


def entry(type_, source, body):
    return struct.pack("<IHH", 8 + len(_padded(body)), type_, source) + _padded(body)


@dataclass
class Schema:
    id: int
    source: int
    clock: int
    on_device: bool
    fields: list


class CaptureBuilder:
    def __init__(self, backends=("acme",), pid=4242, duration=SECOND, start=START, **process):
        sources = [{"name": name, "version": "1"} for name in ("host", *backends)]
        self.process = {"pid": pid, "program": "app", "host": "node", "sources": sources, **process}
        self.duration = duration
        self.start = start
        self.wall_step = (0, 0)  # From when, and by how much, the wall clock is ahead.
        self.raw_ppm = 0
        self.written = [0] * len(sources)
        self.chunks = []  # Each is (thread, time, entries).
        self._ids = itertools.count(16)
        self._range_ids = itertools.count(1)
        self._revisions = itertools.count(1)
        self._definitions = {}  # By id: its entry, and the ids that it needs.
        self._known = {}
        self.new_chunk()

    # Clocks.

    def stamp(self, clock, time):
        if isinstance(time, Raw) or clock > RAW:
            return int(time)
        if clock == REALTIME:
            return self.start + time + (self.wall_step[1] if time >= self.wall_step[0] else 0)
        if clock == RAW:
            return RAW_START + time + time * self.raw_ppm // 1_000_000
        return MONOTONIC_START + time if clock else TICKS_START + time * TICKS_PER_NS

    def sample(self, time):
        return [self.stamp(clock, time) for clock in (0, RAW, MONOTONIC, REALTIME)]

    def clock(self, ticks_per_second, source=1):
        return self._define(5, source, {"name": "device", "ticks_per_second": ticks_per_second})

    def reading(self, clock, ticks, time, width=200, source=1):
        before, after = self.stamp(RAW, time - width // 2), self.stamp(RAW, time + width // 2)
        self._use(clock)
        self.add(entry(6, source, struct.pack("<IIQQQ", clock, 0, ticks, before, after)))

    # Definitions, which each chunk repeats before it uses them.

    def _define(self, type_, source, text, needs=()):
        text = _bytes(json.dumps(text) if isinstance(text, dict) else text)
        if type_ == 2 or (type_, source, text) not in self._known:
            self._known[type_, source, text] = id_ = next(self._ids)
            body = struct.pack("<II", id_, len(text)) + text
            self._definitions[id_] = (entry(type_, source, body), needs)
        return self._known[type_, source, text]

    def _use(self, id_):
        if id_ in self._definitions and id_ not in self._defined:
            self._defined.add(id_)
            definition, needs = self._definitions[id_]
            for needed in needs:
                self._use(needed)
            self.add(definition)
        return id_

    def track(self, stream=7, device=0, source=1, properties=None, **more):
        described = {"index": device, "name": "Acme 9", "label": f"ACME {device}"}
        device_id = self._define(3, source, {**described, "properties": properties or {}})
        return self._define(4, source, {"device": device_id, "stream": stream, **more}, [device_id])

    def schema(self, category, kind, fields=(), source=1, **more):
        """Each field is (key, type[, flags[, length[, unit]]])."""
        members = ("key", "type", "flags", "length", "unit")
        fields = [dict(zip(members, field, strict=False)) for field in fields]
        described = {"shape": SLICE, "place": 1, "flow": 0, "clock": REALTIME, **more}
        described.update(category=category, kind=kind, fields=fields)
        id_ = self._define(2, source, described, [described["clock"]])
        return Schema(id_, source, described["clock"], described["place"] == 1, fields)

    def _usual_schema(self, category, kind, source, **more):
        if (category, source) not in self._known:
            self._known[category, source] = self.schema(category, kind, source=source, **more)
        return self._known[category, source]

    # Entries.

    def new_chunk(self, thread=None, time=0):
        self.chunks.append((thread or self.process["pid"], time, []))
        self._defined = set()

    def add(self, data):
        self.chunks[-1][2].append(data)

    def _value(self, schema, field, value):
        if field["type"] == STRING:
            return self._use(self._define(1, schema.source, value))
        return self.stamp(schema.clock, value) if field["type"] == TIMESTAMP else value

    def record(self, schema, name, start=0, end=0, track=None, correlation=0, values=()):
        """A value of None is absent."""
        if track is None:
            track = self.track(source=schema.source) if schema.on_device else 0
        slots, absent = b"", 0
        for index, (field, value) in enumerate(zip(schema.fields, values, strict=True)):
            if value is None:
                absent |= 1 << index
                slots += bytes(8 * max(field.get("length", 0), 1))
            else:
                items = value if field.get("length") else [value]
                slots += b"".join(_slot(self._value(schema, field, item)) for item in items)
        ids = [self._use(schema.id), self._use(self._define(1, schema.source, name))]
        ids.append(self._use(track) if schema.on_device else track)
        times = [self.stamp(schema.clock, time) for time in (start, end)]
        fixed = struct.pack("<IIIIQQQ", *ids, absent, *times, correlation)
        self.add(entry(7, schema.source, fixed + slots))
        self.written[schema.source] += 1

    def kernel(self, name, start, end, correlation=0, track=None, source=1):
        schema = self._usual_schema("kernel", KERNEL, source, flow=FLOW_END)
        self.record(schema, name, start, end, track, correlation)

    def launch(self, start, end, correlation, thread=0, source=1):
        schema = self._usual_schema("acme_runtime", RUNTIME, source, place=0, flow=FLOW_START)
        self.record(schema, "launch", start, end, thread, correlation)

    def annotation(self, name, start, end, kind=RANGE, shape=SLICE, args=None):
        id_ = next(self._range_ids) if (kind, shape) == (RANGE, SLICE) else 0
        name, args = _bytes(name), args or {}
        times = self.stamp(0, start), self.stamp(0, end)
        body = struct.pack("<QQQIHBB", *times, id_, len(name), len(args), kind, shape)
        body += _padded(name)
        for key, value in args.items():
            type_ = {int: INT, float: DOUBLE, bool: BOOL}.get(type(value), STRING)
            text = _bytes(value) if type_ == STRING else b""
            body += _slot(len(text) if type_ == STRING else value)
            body += struct.pack("<II", len(_bytes(key)), type_)
            body += _padded(_bytes(key)) + _padded(text)
        self.add(entry(8, 0, body))
        self.written[0] += 1
        return id_

    def scope(self, operator, start, end):
        self.add(
            entry(9, 0, struct.pack("<QQQ", self.stamp(0, start), self.stamp(0, end), operator))
        )

    def link(self, correlation, scope, framework_id, source=1):
        self.add(entry(10, source, struct.pack("<QQII", correlation, framework_id, scope, 0)))

    def _note(self, type_, source, **members):
        text = json.dumps({"type": type_, **members}).encode()
        return entry(11, source, struct.pack("<II", next(self._revisions), len(text)) + text)

    def note(self, type_, source=1, **members):
        self.add(self._note(type_, source, **members))

    # Files.

    def header(self, version=1):
        info = _padded(json.dumps(self.process).encode(), b" ")
        fixed = struct.pack("<II4Q", version, len(info), *self.sample(0))
        return _checked(b"TRACEBAY", fixed + info)

    def sealed_chunks(self, ended=True):
        chunks = list(self.chunks)
        if ended:
            end = self._note("end", 0, stopped=self.sample(self.duration), written=self.written)
            chunks.append((self.process["pid"], self.duration, [end]))
        sealed = []
        for index, (thread, opened, entries) in enumerate(chunks):
            written = max([opened, *(time for _, time, _ in chunks[index + 1 : index + 2])])
            body = b"".join(entries)
            samples = *self.sample(opened), *self.sample(written)
            fixed = struct.pack("<QII8Q", index + 1, len(body), thread, *samples)
            sealed.append(_checked(CHUNK_MAGIC, fixed + body))
        return sealed

    def write(self, folder, chunks=None, name=None):
        folder.mkdir(exist_ok=True)
        path = folder / f"{name or self.process['pid']}.tbcap"
        path.write_bytes(
            self.header() + b"".join(self.sealed_chunks() if chunks is None else chunks)
        )
        return path


def write_pool(capture, chunks, losses=(), slot_size=4096):
    """Puts a pool beside a capture file. Each loss is (source, reason, count)."""
    table = b"".join(struct.pack("<QH118s", n, source, why.encode()) for source, why, n in losses)
    header = b"TBAYPOOL" + struct.pack("<4I", 1, 8192, slot_size, len(chunks) + 2) + table
    slots = b"".join(chunk.ljust(slot_size, b"\0") for chunk in [b"", *chunks])
    capture.with_suffix(".tbpool").write_bytes(header.ljust(8192, b"\0") + slots)

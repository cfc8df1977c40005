"""Reads a capture file of format 2 by docs/capture-format.md alone."""

import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash
import zstandard

RECORD, ANNOTATION, SCOPE = 7, 8, 9
WORD = 2**64


@dataclass
class Chunk:
    start: int
    payload_at: int
    end: int
    packed: bool
    flags: int
    lines: list  # Each is (group, type, source, count, reversed, first, last, low, high).
    entries: list  # Each is a list of words.

    def count(self, type_):
        return sum(line[3] for line in self.lines if line[1] == type_)


def type_of(entry):
    return entry[0] >> 32 & 0xFFFF


def _words(data):
    return list(struct.unpack(f"<{len(data) // 8}Q", data))


def _length(header):
    return (header & 0xFFFFFFFF) // 8


def _numbers(column):
    value = shift = 0
    for byte in column:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def _signed(number):
    return (number >> 1) ^ -(number & 1)


def _place(entry):
    if type_of(entry) == RECORD:
        return entry[2] & 0xFFFFFFFF
    return entry[4] >> 48 if type_of(entry) == ANNOTATION else 0


def _unpack(payload):
    data = zstandard.decompress(payload)
    columns, at = [], 24
    for size in struct.unpack_from("<6I", data):
        columns.append(data[at : at + size])
        at += size
    codes, gaps, lengths, numbers, changes = map(_numbers, columns[:5])
    literals = iter(_words(columns[5]))
    entries, models, lanes = [], [], {}
    for code in codes:
        entry = list(models[code - 2]) if code >= 2 else [next(literals)]
        at = {RECORD: 3, ANNOTATION: 1, SCOPE: 1}.get(type_of(entry), 0) if code else 0
        for index in range(len(entry), _length(entry[0])):
            entry.append(0 if at and at <= index < at + 3 else next(literals))
        while code >= 2 and (index := next(changes)):
            entry[index] = (entry[index] + _signed(next(changes))) % WORD
        if at:
            lane = (3 * _place(entry) + type_of(entry)) % 61
            end, number = lanes.get(lane, (0, 0))
            length = entry[at + 1] - entry[at] + _signed(next(lengths))
            start = (end + _signed(next(gaps))) % WORD
            lanes[lane] = (start + length) % WORD, (number + _signed(next(numbers))) % WORD
            entry[at : at + 3] = start, *lanes[lane]
        if code == 1:
            models.append(entry)
        elif code:
            models[code - 2] = entry
        entries.append(entry)
    return entries


def _split(data):
    words, entries, at = _words(data), [], 0
    while at < len(words):
        entries.append(words[at : at + _length(words[at])])
        at += _length(words[at])
    return entries


def chunks_of(path):
    data = path.read_bytes()
    version, info_size = struct.unpack_from("<II", data, 16)
    assert (data[:8], version) == (b"TRACEBAY", 2)
    at, chunks = 56 + info_size, []
    while at < len(data):
        checksum, _, size = struct.unpack_from("<QQI", data, at + 8)
        payload_checksum, payload_size, entries_size, line_count, coding, flags = (
            struct.unpack_from("<QIIIHH", data, at + 96)
        )
        payload_at = at + 120 + 48 * line_count
        payload = data[payload_at : payload_at + payload_size]
        assert xxhash.xxh3_64_intdigest(data[at + 16 : payload_at]) == checksum
        assert xxhash.xxh3_64_intdigest(payload) == payload_checksum
        lines = list(struct.iter_unpack("<IHHIIQQQQ", data[at + 120 : payload_at]))
        entries = _unpack(payload) if coding else _split(payload)
        assert 8 * sum(map(len, entries)) == entries_size
        chunks.append(Chunk(at, payload_at, at + 96 + size, bool(coding), flags, lines, entries))
        at += 96 + size
    return chunks


def await_records(folder):
    """Until the writer has put a plugin's record into a file."""
    while True:
        with suppress(AssertionError, struct.error):  # A chunk may be half written.
            files = Path(folder).glob("*.tbcap")
            if any(chunk.count(RECORD) for file in files for chunk in chunks_of(file)):
                return
        time.sleep(0.01)

"""Enough of protobuf to look into a .pftrace without Perfetto."""

import zlib
from collections import defaultdict


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value, at


def fields(data):
    """A message's values, by field number."""
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = _varint(data, at)
        value, at = _varint(data, at) if tag & 7 != 1 else (8, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        found[tag >> 3].append(value)
    return found


def inflated_blocks(path):
    """Each packet of the file holds one deflated block."""
    for packet in fields(path.read_bytes())[1]:
        (block,) = fields(packet)[50]
        assert len(block) < 512 * 1024
        yield zlib.decompress(block)


def arrows(path):
    """The Unix times of both ends of each arrow."""
    time, starts, ends = 0, defaultdict(list), defaultdict(list)
    for packet in map(fields, fields(b"".join(inflated_blocks(path)))[1]):
        for snapshot in packet[6]:
            (time,) = fields(fields(snapshot)[1][0])[2]
        time += sum(packet[8])
        for event in map(fields, packet[11]):
            for times, number in ((starts, 47), (ends, 48)):
                for flow in event[number]:
                    times[flow].append(time)
    assert starts.keys() == ends.keys()
    assert all(len(times) == 1 for times in [*starts.values(), *ends.values()])
    return sorted((*starts[flow], *ends[flow]) for flow in starts)

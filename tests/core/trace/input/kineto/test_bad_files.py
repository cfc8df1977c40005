"""Files that are no trace, are cut short or pass a limit."""

import gzip
import json
import resource

import pytest
from support.kineto_files import kernel

GOOD = json.dumps({"a": "\u20ac", "traceEvents": [kernel("k", 1.5, 2, on=True)], "b": 12}).encode()
MIB = 1 << 20


def error_of(tracebay, content, **options):
    (tracebay.folder / "bad.json").write_bytes(content)
    result = tracebay.run("summary", "bad.json", check=1, **options)
    assert result.stdout == ""
    return result.stderr.removeprefix("tracebay: error: ").strip()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "0: not a trace: the file is empty"),
        (b"\n\x7fELF", "1: not a trace: it is neither a capture nor a JSON object or array"),
        (b'{"a": 1}', '8: not a trace: it has no "traceEvents"'),
        (b"[1, 2]", "1: not a trace: the array holds no events"),
        (b'[{"a": 1}]', '0: not a trace: none of its events has a "ph"'),
        (b'{"traceEvents": 3}', "16: not valid JSON: expected an array of events"),
        (b'{"traceEvents": [{} {}]}', "20: not valid JSON: expected ',' or ']'"),
        (b'{"traceEvents": [{"a": x}]}', "23: not valid JSON: invalid value"),
        (b'{"traceEvents": []} {}', "20: not valid JSON: there is more after its end"),
        (b'{"baseTimeNanoseconds": "x"}', '24: "baseTimeNanoseconds" is not a time'),
        (
            b'{"tracebay": {"backends": [{}]}}',
            '13: "tracebay" names a process that it does not list',
        ),
    ],
)
def test_the_message_has_the_file_the_offset_and_the_cause(tracebay, content, message):
    assert error_of(tracebay, content) == f"bad.json: at byte {message}"


def test_a_file_cut_at_any_byte_is_called_cut_short(tracebay):
    for size in range(1, len(GOOD)):
        assert error_of(tracebay, GOOD[:size]) == f"bad.json: at byte {size}: the file is cut short"


@pytest.mark.parametrize("missing", [1, 30])
def test_cut_gzip_is_called_cut_short(tracebay, missing):
    message = error_of(tracebay, gzip.compress(GOOD)[:-missing])
    assert message.startswith("bad.json: at byte ")
    assert message.endswith("(unpacked): the file is cut short in its gzip data")


def test_a_wrong_gzip_checksum_is_an_error(tracebay):
    packed = bytearray(gzip.compress(GOOD))
    packed[-6] ^= 1
    assert "damaged gzip data: incorrect data check" in error_of(tracebay, packed)


def test_a_missing_file_is_named(tracebay):
    result = tracebay.run("summary", "absent.json", check=1)
    assert "absent.json: No such file or directory" in result.stderr


def rows():
    return b",".join(b'{"ph":"i","ts":1,"pid":1,"tid":%d}' % tid for tid in range(100_001))


PAST_A_LIMIT = {
    "128 levels": lambda: b'[{"args": ' + b"[" * MIB,
    "16 MiB": lambda: gzip.compress(b'[{"name": "') + gzip.compress(b"a" * MIB) * 2000,
    "4096 keys": lambda: b'[{"args": {' + b'"":0,' * MIB,
    "1000000 values": lambda: b'{"deviceProperties": [' + b"[]," * (4 * MIB) + b"0]}",
    "32 MiB or 4096 keys": lambda: b"{" + (b'"a":"' + b"a" * MIB + b'",') * 40,
    "100000 threads and streams": lambda: b"[" + rows() + b"]",
    "256 bytes": lambda: b'[{"ph":"i","ts":1,"pid":"' + b"p" * 257 + b'"}]',
    "32 MiB": lambda: b"[" + b'{"ph":"B","ts":1},' * 400_000,
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tracebay, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))

    message = error_of(tracebay, PAST_A_LIMIT[limit](), preexec_fn=cap)
    assert message.startswith("bad.json: at byte ")
    assert f"limit of {limit}" in message

"""Reads an Arrow stream with the standard library alone, so that sanitizer builds can test it."""

import ctypes as c


class Schema(c.Structure):
    pass


class Array(c.Structure):
    pass


class Stream(c.Structure):
    pass


Schema._fields_ = [
    *((name, c.c_char_p) for name in ("format", "name", "metadata")),
    *((name, c.c_int64) for name in ("flags", "n_children")),
    ("children", c.POINTER(c.POINTER(Schema))),
    ("dictionary", c.c_void_p),
    ("release", c.CFUNCTYPE(None, c.POINTER(Schema))),
    ("private_data", c.c_void_p),
]
Array._fields_ = [
    *((name, c.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", c.POINTER(c.c_void_p)),
    ("children", c.POINTER(c.POINTER(Array))),
    ("dictionary", c.c_void_p),
    ("release", c.CFUNCTYPE(None, c.POINTER(Array))),
    ("private_data", c.c_void_p),
]
Stream._fields_ = [
    ("get_schema", c.CFUNCTYPE(c.c_int, c.POINTER(Stream), c.POINTER(Schema))),
    ("get_next", c.CFUNCTYPE(c.c_int, c.POINTER(Stream), c.POINTER(Array))),
    ("get_last_error", c.CFUNCTYPE(c.c_char_p, c.POINTER(Stream))),
]

_pointer_of = c.PYFUNCTYPE(c.POINTER(Stream), c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)


def _values(schema, array):
    def buffer(index, type_, count):
        return c.cast(array.buffers[index], c.POINTER(type_))[:count] if count else []

    count = array.length
    children = [
        _values(schema.children[n][0], array.children[n][0]) for n in range(array.n_children)
    ]
    if schema.format == b"+s":
        names = [schema.children[n][0].name.decode() for n in range(schema.n_children)]
        return [dict(zip(names, row, strict=True)) for row in zip(*children, strict=True)]
    if schema.format in (b"l", b"g"):
        values = buffer(1, c.c_int64 if schema.format == b"l" else c.c_double, count)
    else:
        ends = buffer(1, c.c_int32, count + 1)
        items = children[0] if children else c.string_at(array.buffers[2], ends[-1])
        values = [items[ends[n] : ends[n + 1]] for n in range(count)]
        values = values if children else [value.decode() for value in values]
    valid = buffer(0, c.c_uint8, (count + 7) // 8) if array.null_count else None
    return [None if valid and not valid[n // 8] >> n % 8 & 1 else v for n, v in enumerate(values)]


def _open(table):
    capsule = table.__arrow_c_stream__()
    stream, schema = _pointer_of(capsule, b"arrow_array_stream"), Schema()
    assert stream[0].get_schema(stream, schema) == 0
    return capsule, stream, schema


def columns(table):
    _capsule, _, schema = _open(table)
    names = [schema.children[n][0].name.decode() for n in range(schema.n_children)]
    schema.release(schema)
    return names


def batches(table):
    """Lists of rows, each a dict."""
    _capsule, stream, schema = _open(table)
    del table
    while True:
        array = Array()
        if stream[0].get_next(stream, array) != 0:
            raise OSError(stream[0].get_last_error(stream).decode())
        if not array.release:
            schema.release(schema)
            return
        yield _values(schema, array)
        array.release(array)


def rows(table):
    return [row for batch in batches(table) for row in batch]

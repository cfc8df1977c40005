"""`tracebay.load`: what it loads, says and raises, and how its streams behave."""

import pytest
from support import capture_builder as cb
from support import eventful_job, training_job
from support.kineto_files import kernel, launch, operator, pick, span, summary, write_trace


def test_importing_the_package_loads_nothing_that_reads_tables(tracebay, loading):
    training_job.write_ranks(tracebay.folder / "job")
    assert loading("""
        import pathlib, sys
        def state():
            mapped = "tables.so" in pathlib.Path("/proc/self/maps").read_text()
            return mapped, "tracebay._tables" in sys.modules, "pyarrow" in sys.modules
        show(state())
        tracebay.load("job")
        show(state())
    """) == [[False, False, False], [True, True, False]]


def test_the_summary_is_the_commands_and_inputs_outlast_a_change_of_folder(tracebay, loading):
    job = training_job.write_ranks(tracebay.folder / "-job")
    assert loading("""
        import os, pathlib
        trace = tracebay.load(pathlib.Path("-job"))
        os.chdir("/")
        show(trace.summary)
        show(len(rows(trace.device_work)))
    """) == [summary(tracebay, job), 30]


def test_loss_and_damage_are_warnings_and_rows(tracebay, loading):
    eventful_job.write_ranks(tracebay.folder / "job")
    (tracebay.folder / "job/torn.tbcap").write_bytes(b"TRACEBAY")
    said, kept, loss, processes = loading("""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            trace = tracebay.load("job")
        show([str(each.message) for each in caught if each.category is tracebay.TraceWarning])
        show(trace.warnings), show(rows(trace.loss)), show(rows(trace.processes))
    """)
    assert said == kept
    assert any("rank 1: acme: " in text and "1 left out" in text for text in said)
    assert any("torn.tbcap" in text for text in said)
    assert [pick(row, "rank", "backend", "stage", "count") for row in loss] == [
        (0, "acme", "left_out", 1),
        (0, None, "uncounted", None),
        (1, "acme", "left_out", 1),
    ]
    assert "torn.tbcap" in loss[1]["reason"]
    assert "1 left out" in processes[1]["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "kind", "cause"),
    [
        ("'absent.json'", "Error", "absent.json"),
        ("'cut.json'", "Error", "cut short"),
        ("", "TypeError", "at least one input"),
        ("['cut.json']", "TypeError", "not list"),
        ("''", "ValueError", "no path"),
        ("'cut.json\\0'", "ValueError", "no path"),
    ],
)
def test_bad_input_raises(tracebay, loading, arguments, kind, cause):
    (tracebay.folder / "cut.json").write_text('{"traceEvents": [')
    ((raised, text),) = loading(f"""
        try:
            tracebay.load({arguments})
        except Exception as error:
            show([type(error).__name__, str(error)])
    """)
    assert raised == kind and cause in text


def test_an_empty_folder_gives_empty_tables_with_columns(tracebay, loading):
    (tracebay.folder / "empty").mkdir()
    found, names, said = loading("""
        warnings.simplefilter("ignore")
        trace = tracebay.load("empty")
        show([rows(table) for table in trace.tables.values()])
        show(columns(trace.loss)), show(trace.warnings)
    """)
    assert found == [[]] * 9
    assert names == ["process", "rank", "backend", "stage", "reason", "count"]
    assert "the tables are empty" in said[0]


def test_a_name_that_is_no_utf8_opens(tracebay, loading):
    cb.CaptureBuilder().write(tracebay.folder, name="caf\udce9")
    (file,) = loading("show(rows(tracebay.load('caf\\udce9.tbcap').processes)[0]['file'])")
    assert file.endswith("caf\ufffd.tbcap")


LONG_NAME = "x" * 1000


def write_large_trace(path, count=9000):
    """It overflows the table of names, a batch, and all that is held before temporary files."""
    events = [span("all", 0, 10 * count)]
    for n in reversed(range(count)):
        events += [operator(f"{n}{LONG_NAME}", 10 * n, 5), launch(10 * n + 1, n + 1)]
        events.append(kernel("k", 10 * n + 8, 1, correlation=n + 1, n=n, text=LONG_NAME))
    write_trace(path, events)
    return count


@pytest.mark.concurrent
def test_streams_of_a_large_trace_are_joined_in_order_and_independent(tracebay, loading):
    count = write_large_trace(tracebay.folder / "large.json")
    assert loading("""
        from concurrent.futures import ThreadPoolExecutor
        table = tracebay.load("large.json").device_work
        begun = batches(table)
        first = next(begun)
        with ThreadPoolExecutor(2) as pool:
            one, other = pool.map(rows, [table, table])
        del table
        show(one == other == first + [row for batch in begun for row in batch])
        show(len(first) < len(one))
        show([
            (json.loads(row["args"])["n"], int(row["operator"].rstrip("x")), row["range"])
            for row in one
        ])
    """) == [True, True, [[n, n, "all"] for n in range(count)]]


def test_a_failure_while_reading_reaches_the_consumer(tracebay, loading):
    write_large_trace(tracebay.folder / "large.json")
    error, processes = loading("""
        import os
        trace = tracebay.load("large.json")
        os.environ["TMPDIR"] = "absent"
        try:
            rows(trace.device_work)
        except OSError as error:
            show(str(error))
        show(len(rows(trace.processes)))
    """)
    assert "cannot create a temporary file in absent" in error and processes == 1

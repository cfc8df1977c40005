"""`tracebay export -o x.parquet`, from the wheel and from a plain install."""

import os
import signal
import subprocess
import time

import pytest
from support import capture_builder as cb
from support import eventful_job, training_job
from support.kineto_files import pick, summary
from support.product import COMMAND, environment

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


@pytest.fixture
def export(tracebay, peer):
    """The command of a plain install, with a Python that has no `tracebay` package."""

    def run(*arguments, before=(), **options):
        env = {"PATH": f"{peer('engines')}/bin:{os.environ['PATH']}"}
        return tracebay.execute(*before, COMMAND, "export", *arguments, env=env, **options)

    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_the_files_hold_the_streams_rows(tracebay, engines, with_engines):
    eventful_job.write_ranks(tracebay.folder / "job")
    result = engines("-m", "tracebay", "export", tracebay.folder / "job", "-o", "a b.parquet")
    assert "warning: rank 1: acme:" in result.stderr
    files = sorted((tracebay.folder / "a b.parquet/device_work").iterdir())
    assert [file.name.partition("-")[0] for file in files] == ["rank0", "rank1"]
    are_equal = with_engines("""
        import pyarrow, pyarrow.parquet
        for name, table in tracebay.load("job").tables.items():
            streamed = pyarrow.table(table)
            streamed.validate(full=True)
            written = pyarrow.parquet.read_table(f"a b.parquet/{name}")
            show(len(streamed) > 0 and streamed == written)
    """)
    assert are_equal == [True] * 9


def test_ranks_that_convert_apart_give_the_same_files(tracebay, export):
    apart = {}
    for file in eventful_job.write_ranks(tracebay.folder / "job"):
        export(file, "-o", "one.parquet")
        apart |= contents(tracebay.folder / "one.parquet")
    output = tracebay.folder / "no UTF-8: \udce9/all.parquet"
    output.parent.mkdir()
    export(tracebay.folder / "job", "--own-clocks", "-o", output)
    assert contents(output) == apart


def test_a_merged_trace_is_split_by_rank_and_an_empty_table_has_its_columns(
    tracebay, export, with_engines
):
    export(
        tracebay.export(training_job.write_ranks(tracebay.folder / "job")).path, "-o", "x.parquet"
    )
    assert with_engines("""
        show(duckdb.sql('''SELECT rank, parse_filename(filename)[:5], count(*)
                           FROM 'x.parquet/device_work/*.parquet'
                           GROUP BY ALL ORDER BY 1''').fetchall())
        show(duckdb.sql("SELECT count(reason) FROM 'x.parquet/loss/*.parquet'").fetchall())
    """) == [[[0, "rank0", 15], [1, "rank1", 15]], [[0]]]


@pytest.mark.parametrize("flags", [("--steps", "1,3"), ("--from", "0.025", "--to", "0.05")])
def test_a_part_is_the_summarys(tracebay, export, with_engines, flags):
    eventful_job.write_ranks(tracebay.folder / "job")
    late = cb.CaptureBuilder(pid=7, start=cb.START + 10 * eventful_job.MS)  # It has no steps.
    for number in range(1, 80):
        late.kernel("helper", number * eventful_job.MS, number * (eventful_job.MS + 1000))
    late.write(tracebay.folder / "job")
    export("job", *flags, "-o", "x.parquet")
    (found,) = with_engines("""
        show(duckdb.sql('''SELECT name, count(*), sum(duration_ns)
                           FROM 'x.parquet/device_work/*.parquet' GROUP BY ALL''').fetchall())
    """)
    activities = summary(tracebay, "job", *flags)["activities"]
    assert 0 < dict(row[:2] for row in found)["helper"] < 79
    assert sorted(map(tuple, found)) == sorted(
        pick(row, "name", "count", "total_ns") for row in activities if row["work"]
    )


def test_a_failure_leaves_the_earlier_export(tracebay, export):
    training_job.write_ranks(tracebay.folder / "job")
    export("job", "-o", "x.parquet")
    before = contents(tracebay.folder), sorted(tracebay.folder.iterdir())
    small_files = ("prlimit", "--fsize=3000")
    for arguments, options, cause in [
        (["absent.json"], {"check": 1}, "absent.json"),
        (["job", "--steps", "9"], {"check": 2}, "its steps run from 0 to 2"),
        (["job"], {"check": 1, "before": small_files}, "File too large"),
    ]:
        error = export(*arguments, "-o", "x.parquet", **options).stderr
        assert cause in error and "Traceback" not in error
        assert (contents(tracebay.folder), sorted(tracebay.folder.iterdir())) == before
    assert "No such file" in export("job", "-o", "absent/x.parquet", check=1).stderr


def test_a_signal_leaves_nothing(tracebay, peer):
    training_job.write_ranks(tracebay.folder / "job", 300)
    env = environment({"TRACEBAY_PYTHON": peer("engines") / "bin/python"})
    command = [COMMAND, "export", "job", "--own-clocks", "-o", "x.parquet"]
    with subprocess.Popen(command, cwd=tracebay.folder, env=env) as process:
        while process.poll() is None and not any(tracebay.folder.glob(".tracebay-*/new/calls")):
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert [path.name for path in tracebay.folder.iterdir()] == ["job"]

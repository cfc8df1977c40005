"""The Spark job, on a master and two executors that listen on loopback."""

from collections import Counter

import pytest
from support import capture_builder as cb
from support import eventful_job, real_traces
from support.kineto_files import pick, summary
from support.product import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

SETTINGS = """
spark.driver.host 127.0.0.1
spark.ui.enabled false
spark.master.rest.enabled false
spark.sql.shuffle.partitions 2
spark.sql.adaptive.enabled false
spark.sql.codegen.wholeStage false
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
"""
TIMES = ("compute_ns", "communication_ns", "copy_ns", "memset_ns", "overlap_ns")
OWNER_KEYS = ("name", "count", "host_ns", "device_count", "device_ns", "self_device_ns")


def spark_environment(home, folder):
    """Workers write into Spark's home, so the test has its own."""
    own = folder / "spark"
    (own / "conf").mkdir(parents=True)
    (own / "conf/spark-defaults.conf").write_text(SETTINGS)
    for name in ("bin", "jars", "python"):
        (own / name).symlink_to(home / name)
    return {
        "SPARK_HOME": own,
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_LOCAL_DIRS": own,
    }


def counted(rows, *keys):
    assert rows
    return Counter(pick(row, *keys) for row in rows)


def test_spark_converts_on_its_executors_and_reproduces_the_summary(
    tracebay, engines, with_engines, peer, traces
):
    job = tracebay.folder / "job"
    first, _ = eventful_job.write_ranks(job)
    later = eventful_job.build(9, rank=0, host="node0", start=cb.START + 5 * cb.SECOND)
    later.write(job, name="second session")
    (job / "r0 copy.tbcap").write_bytes(first.read_bytes())
    (job / "torn.tbcap").write_bytes(b"TRACEBAY")
    recording = tracebay.record("clpeak", "--kernel-latency", backends="opencl")
    inputs = [job, recording.capture, SOURCE / "tests/compat/format-2/ring"]
    inputs += [traces / real_traces.RANK1.path, traces / "h100/gpt2_eager.json.gz"]

    spark = peer("spark")
    result = engines(
        *("-m", "tracebay.spark", "--master", "local-cluster[2,1,1024]"),
        *(*inputs, "-o", "job [1].parquet"),
        path=[spark],
        env=spark_environment(spark / "pyspark", tracebay.folder),
    )
    for warning in ("holds the same process", "torn.tbcap", "1 left out"):
        assert warning in result.stderr
    (found,) = with_engines("""
        import pathlib, pyarrow.parquet
        folders = pathlib.Path("job [1].parquet/summary").iterdir()
        show({folder.name: pyarrow.parquet.read_table(folder).to_pylist() for folder in folders})
    """)

    expected = summary(tracebay, *inputs, "--own-clocks")
    totals = expected["totals"]
    assert [tuple(row.values()) for row in found["totals"]] == [
        (*pick(totals["kernels"], "count", "total_ns"), *pick(totals, "dropped", "left_out"))
    ]
    processes = expected["processes"]
    devices = [{**processes[row["process"]], **row} for row in expected["devices"]]
    steps = [
        {"step": step["step"], "rank": processes[row["process"]]["rank"], **row}
        for step in expected["steps"]
        for row in step["processes"]
    ]
    loss = [row for row in found["loss"] if row["stage"] != "uncounted"]
    assert len(found["loss"]) - len(loss) >= 2
    for ours, theirs, keys in [
        (found["activities"], expected["activities"], ("name", "count", "total_ns", "max_ns")),
        (found["devices"], devices, ("rank", "pid", "index", "span_ns", "idle_ns", *TIMES)),
        (found["steps"], steps, ("step", "rank", "host_ns", *TIMES)),
        (found["ranges"], expected["ranges"], OWNER_KEYS),
        (found["operators"], expected["operators"], OWNER_KEYS),
        (loss, expected["loss"], ("backend", "stage", "reason", "count")),
    ]:
        assert counted(ours, *keys) == counted(theirs, *keys)

    engines("-m", "tracebay", "export", job, "-o", "job [1].parquet")
    assert not (tracebay.folder / "job [1].parquet/summary").exists()

"""What other producers really write: their kernels' names, their rows and their faults."""

import json
import shutil

import pytest
from support.capture_builder import CaptureBuilder
from support.kineto_files import (
    host,
    kernel,
    launch,
    pick,
    span,
    step,
    summary,
    summary_of,
    work,
    write_trace,
)

WORK_BY_NAME = {
    "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)": "communication",
    "void vllm::cross_device_reduce_1stage<half, 2>(int)": "communication",
    "_ZN5aiter26cross_device_reduce_2stageIDF16bLi8EEEvv": "communication",
    "void (anonymous namespace)::multimem_all_reduce_kernel<float, 16>(float*)": "communication",
    "void c10d::symmetric_memory::(anonymous namespace)::barrier_kernel(int)": "communication",
    "void deep_ep::internode_ll::combine<7168>(void*)": "communication",
    "void dpsk::ep::internode::dispatch<false, 8>(int4*)": "communication",
    "__amd_rocclr_copyBufferAligned.kd": "copy",
    "dma_request": "copy",
    "__amd_rocclr_fillBufferAligned": "memset",
    "event_wait": None,
    "void dpsk::ep::cuda::get_dispatch_layout<256>(long const*)": "compute",
    "void vllm::rms_norm_kernel<half>(half*)": "compute",
    "void scale<ncclKernelArgs>(cross_device_reduce_state*)": "compute",
}


def work_by_name(result):
    return {row["name"]: row["work"] for row in result["activities"]}


def test_one_table_tells_kernels_apart_in_files_and_in_captures(tracebay, tmp_path):
    events, capture = [], CaptureBuilder()
    for time, name in enumerate(WORK_BY_NAME):
        events.append(kernel(name, time, 1))
        capture.kernel(name, time, time + 1)
    assert work_by_name(summary_of(tracebay, events)) == WORK_BY_NAME
    assert work_by_name(summary(tracebay, capture.write(tmp_path / "c"))) == WORK_BY_NAME


@pytest.mark.parametrize("encoding", [None, "utf-8-sig", "utf-16"])
def test_users_extend_and_overrule_the_table(tracebay, tmp_path, encoding):
    value = '{" Communication": ["my::*ring*", "*<peer>*"], "kernel": "dma_request"} // Mine.'
    if encoding:
        (tmp_path / "kinds.json").write_text(value, encoding)
        value = "kinds.json"
    names = ["void my::fast_ring(int)", "send<peer>(int)", "dma_request", "my::gemm"]
    path = write_trace(tmp_path / "t.json", [kernel(name, n, 1) for n, name in enumerate(names)])
    found = work_by_name(summary(tracebay, path, env={"TRACEBAY_KERNEL_KINDS": value}))
    assert [found[name] for name in names] == ["communication"] * 2 + ["compute"] * 2


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ('{"comms": []}', "unknown kind 'comms'"),
        ('{"copy": [1]}', "copy: expected a list of texts"),
        ('{"copy": [', "line 1, column 11"),
        ("absent.json", "cannot read 'absent.json'"),
    ],
)
def test_bad_patterns_are_refused_before_a_program_runs(tracebay, value, cause):
    result = tracebay.record("echo", "ran", env={"TRACEBAY_KERNEL_KINDS": value}, check=2)
    assert result.stdout == ""
    assert "TRACEBAY_KERNEL_KINDS" in result.stderr
    assert cause in result.stderr


def title(pid, name, tid=None):
    kind = "process_name" if tid is None else "thread_name"
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}}


def bare(name, pid, tid, ts, dur, **args):
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args}


FOREIGN = {
    "JAX": [
        bare("fusion", 701, 5, 1, 2, correlation_id="4"),
        bare("fusion", 1, 13, 10, 20, correlation_id="4"),
        bare("jit_step", 1, 99, 10, 50),
        bare("MemcpyD2H", 1, 14, 30, 5),
        *(title(701, "/host:CPU"), title(1, "/device:GPU:0"), title(1, "XLA Modules", 99)),
        *(title(1, "Stream #13(Compute)", 13), title(1, "Stream #14(MemcpyD2H)", 14)),
    ],
    "rocprof": [
        *({}, title(2, "CPU HIP API"), title(1, "COPY"), title(6, "GPU0")),
        title(518, "GPU Barriers0"),
        bare("hipLaunchKernel", "2", "77", "1", "2"),
        bare("saxpy", "6", "1", "10", "20"),
        bare("CopyDeviceToHost", "1", "0", "30", "5"),
        bare("barrier", "518", "1", "30", "9"),
    ],
    "IBM": [
        bare("mm Cmpt Prep", 0, 2**63, 0, 10),
        bare("mm Cmpt Exec", 0, 2**62, 10, 20),
        bare("out DmaO", 0, 2**61, 30, 5),
    ],
}


@pytest.mark.parametrize("producer", FOREIGN)
def test_device_rows_without_categories_are_found_and_exported(tracebay, tmp_path, producer):
    path = write_trace(tmp_path / "t.json", FOREIGN[producer])
    for source in (path, tracebay.export(path).path):
        result = summary(tracebay, source)
        assert result["totals"]["kernels"] == {"count": 1, "total_ns": 20_000}
        assert result["totals"]["devices"]["busy_ns"] == 25_000
        assert result["launch_delay"]["count"] == (producer == "JAX")
        assert result["notices"] == []
        assert producer != "JAX" or result["copies"][0]["direction"] == "DtoH"


def test_a_summary_says_why_it_has_no_device_work(tracebay, tmp_path):
    (notice,) = summary_of(tracebay, [host("Op", "MatMul", 0, 5), span("r", 0, 9)])["notices"]
    assert "no device work" in notice
    assert notice.endswith("Its categories: Op, user_annotation")
    (tmp_path / "r.json").write_text('{"rocprofiler-sdk-tool": [{}]}')
    assert "rocprofv3's own JSON" in tracebay.run("summary", "r.json", check=1).stderr


@pytest.mark.parametrize(("second", "warns"), [(99.5, False), (20, True)])
def test_kernels_that_outlast_their_stream_draw_a_warning(tracebay, second, warns):
    events = [kernel("a", 0, 100), kernel("b", second, 100), kernel("c", 0, 200, stream=8)]
    notices = summary_of(tracebay, events)["notices"]
    assert ["stream 7, add up to 200 us within 120 us" in text for text in notices] == [
        True
    ] * warns


def rank_in_a_merged_file(pid, device, correlations):
    events = [host("user_annotation", "ProfilerStep#1", 0, 500, pid=pid, tid=pid)]
    for correlation in correlations:
        events.append(launch(10 * correlation + device, correlation, pid=pid, tid=pid))
        events.append(
            kernel("k", 100 * correlation, 10 + device, device=device, correlation=correlation)
        )
    return events


@pytest.mark.parametrize("is_guess", [False, True])
def test_correlations_are_joined_within_their_process(tracebay, tmp_path, is_guess):
    events = rank_in_a_merged_file(500, 0, [1, 2]) + rank_in_a_merged_file(
        501, 1, [1, 2 if is_guess else 3]
    )
    if not is_guess:
        events.sort(key=lambda event: event["ts"])
    path = write_trace(tmp_path / "t.json", events)
    for source in (path, tracebay.export(path).path):
        result = summary(tracebay, source)
        assert [pick(row, "pid", "compute_ns") for row in result["processes"]] == [
            (500, 20_000),
            (501, 22_000),
        ]
        assert result["launch_delay"]["min_ns"] == 89_000
        assert ["same correlation ids" in text for text in result["notices"]] == [True] * is_guess


def test_the_cycles_of_a_worker_are_one_rank(tracebay, tmp_path):
    for rank in range(2):
        for cycle, time in enumerate([9000, 0]):
            events = [
                step(cycle, time, 200),
                launch(time + 10, 1),
                kernel("k", time + 20, 100, correlation=1),
            ]
            write_trace(tmp_path / f"job/{rank}.{cycle}.json", events, rank=rank)
    result = summary(tracebay, "job")
    assert [pick(row, "rank", "steps") for row in result["processes"]] == [(0, 2), (1, 2)]
    assert [pick(row, "compute_ns", "idle_ns") for row in result["devices"]] == [(200_000, 0)] * 2
    refusal = tracebay.run("export", "job", "-o", "job/1.1.json", check=2)
    assert "it is one of the inputs" in refusal.stderr


def test_copies_count_once_and_the_longer_holds(tracebay, tmp_path):
    capture = CaptureBuilder()
    for time in range(3):
        capture.kernel("k", time, time + 1)
        capture.new_chunk()
    capture.write(tmp_path / "a", chunks=capture.sealed_chunks()[:2])
    capture.write(tmp_path / "b")
    path = write_trace(tmp_path / "x.json", [launch(0, 1), kernel("k", 5, 1, correlation=1)])
    result = summary(tracebay, "a", "b", path, shutil.copy(path, tmp_path / "y.json"))
    assert result["totals"]["kernels"]["count"] == 4
    assert ["a copy of" in text for text in result["notices"]] == [True, True]


def test_an_export_keeps_every_member_or_says_what_it_left_out(tracebay, tmp_path):
    edge = {"name": "pair", "pid": 100, "tid": 100, "attr": {"TS1": "7"}}
    events = [
        {**kernel("k", 0, 1), "cname": "good", "tts": 4.5},
        {**edge, "ph": "B", "ts": 1, "args": {"same": 1, "n": 1}},
        {**edge, "ph": "E", "ts": 2, "note": "end", "args": {"same": 1, "n": 2}},
        {"ph": "i", "s": "g", "name": "all", "pid": "Spans", "tid": "Main", "ts": 3},
        host("cpu_op", "zero", 5, 1, correlation=0, **{"External id": 0}),
        work("gpu_user_annotation", "r", 0, 1, stream=9),
        {"ph": "C", "name": "c", "pid": 100, "ts": 4, "args": {"n": 1, "unit": "W"}},
        {"ph": "M", "name": "num_cpus", "pid": 100, "args": {"number": 8}},
    ]
    stderr = tracebay.run("export", write_trace(tmp_path / "t.json", events), "-o", "o.json").stderr
    assert "values of counters not kept, as they are no numbers: 1" in stderr
    assert "metadata events not kept, as they name or order no row: 1" in stderr
    text = (tmp_path / "o.json").read_text()
    assert text.count('"attr"') == text.count('"s":') == 1
    for trace in (json.loads(text), tracebay.export("o.json").json):
        found = {event["name"]: event for event in trace["traceEvents"]}
        assert pick(found["k"], "cname", "tts") == ("good", 4.5)
        assert pick(found["pair"], "attr", "note") == ({"TS1": "7"}, "end")
        assert found["pair"]["args"] == {"same": 1, "n": 1, "n at end": 2}
        assert found["all"]["s"] == "g"
        assert found["all"]["args"] == {"original pid": "Spans", "original tid": "Main"}
        assert found["zero"]["args"] == {"correlation": 0, "External id": 0}
        assert found["r"]["args"] == {"original device": 0, "original stream": 9}


@pytest.mark.parametrize(
    "name",
    [
        'cfg = load("small", "fast")(1): <module>',
        'print("done")',
        'table["a"]["b"]',
        'say "hi"',
        'f({"a"}, 1)',
        r"C:\new\table\x.py(3): f",
        "C:\\dir\\",
    ],
)
def test_texts_that_were_not_escaped_are_read_as_they_stand(tracebay, tmp_path, name):
    event = json.dumps(kernel("NAME", 0, 1, stack=["plain"], last="NAME")).replace("NAME", name)
    (tmp_path / "t.json").write_text(f"[{event},\n{json.dumps(kernel('next', 5, 1))}]")
    first, second = tracebay.export("t.json").slices("kernel")
    assert (first["name"], first["args"]["last"], second["name"]) == (name, name, "next")


def test_a_missing_comma_is_not_taken_for_a_bare_quote(tracebay, tmp_path):
    (tmp_path / "t.json").write_text('[{"ph": "X", "name": "a" "cat": "kernel", "ts": 1}]')
    assert "at byte 25: not valid JSON" in tracebay.run("summary", "t.json", check=1).stderr


@pytest.mark.parametrize(
    "text", ['{"nodes": "' + "x" * 17_000_000 + '"}', '{"a": ' + "[" * 200], ids=["large", "deep"]
)
def test_a_neighbour_past_a_limit_is_skipped_unless_it_is_a_trace(tracebay, tmp_path, text):
    write_trace(tmp_path / "job/trace.json", [kernel("k", 0, 1)])
    (tmp_path / "job/graph.json").write_text(text)
    (notice,) = summary(tracebay, "job")["notices"]
    assert "graph.json: at byte 0: skipped" in notice
    (tmp_path / "job/graph.json").write_text('{"traceEvents": [], ' + text[1:])
    assert "limit" in tracebay.run("summary", "job", check=1).stderr

"""`tracebay report`, as a file and in a real browser."""

import json
import re
from pathlib import Path

import pytest
from support import capture_builder as cb
from support.cluster import Cluster
from support.counters import MS, add_table, measured, profiler, sampler
from support.kineto_files import kernel, launch, operator, span, step, work, write_trace

MARKUP = [
    "</script><script>alert(1)</script>",
    '<img src=x onerror="alert(2)">',
    "<!--<script>",
    "k<float, 4>&amp;\u2028{{data}}",
]


def own_keys(title="Layers", rows=(("conv1", 2500, 1.5), ("conv2", 900, None))):
    """What an export of ours says of a backend that lost records and supplied a table."""
    columns = zip(["layer", "time", "GB/s"], ["string", "duration", "double"], strict=True)
    table = {"backend": 0, "title": title, "rows": rows}
    table["columns"] = [{"name": name, "type": kind} for name, kind in columns]
    return {
        "tracebay": {
            "processes": [{"pid": 100, "host_pid": 100}],
            "backends": [{"name": "acme", "process": 0, "dropped_by_reason": {title: 3}}],
            "tables": [table],
        }
    }


def write_job(folder):
    for rank in range(2):
        events = [work("gpu_memcpy", "Memcpy PtoP", 60, 4, bytes=8000, fromDevice=0, toDevice=1)]
        for number in range(1, 5):
            at = 100 * number
            events += [step(number, at, 50 + 10 * (number % 2 == rank)), span("forward", at, 9)]
            events += [launch(at + 1, number), kernel("often", at + 5, 2, correlation=number)]
        events += [kernel("long", 0, 30), kernel("ncclKernel", 30, 10)]
        write_trace(folder / f"{rank}.json", events, rank=rank)
    return folder


def crowded_trace(path):
    """More of everything than a page can hold, under names that grow sixfold when escaped."""
    events = []
    for number in range(3000):
        name, at = f"{number}{'<' * 500}", 10 * number
        events += [step(number, at, 9), span(name, at, 5), launch(at, number + 1)]
        events.append(kernel(name, at + 1, 3, device=200 + number % 600, correlation=number + 1))
    return write_trace(path, events, **own_keys(rows=[("<" * 300, 1, 1)] * 3000))


def starved_job(path, loading=2000, name="gemm"):
    """Step 3 loads for three times as long."""
    events, at = [], 0
    for number in range(6):
        start, at = at, at + loading * (3 if number == 3 else 1)
        events += [span("load batch", start, at - start), span("forward", at, 400)]
        for correlation, (op, kernel_name, us) in enumerate(
            [("mm", name, 300), ("relu", "max", 100)], 2 * number + 1
        ):
            events += [operator(op, at, 20), launch(at, correlation)]
            events.append(kernel(kernel_name, at, us, correlation=correlation))
            at += us
        events.append(step(number, start, at - start))
    return write_trace(path, events)


def report(tracebay, source):
    """Given two runs, it is the page of their comparison."""
    if isinstance(source, tuple):
        tracebay.run("diff", *source, "-o", "page.html")
    else:
        assert tracebay.run("report", source, "-o", "page.html").stdout == ""
    return tracebay.folder / "page.html"


@pytest.fixture
def browse(tracebay, peer):
    def views(source, *actions):
        command = [peer("chromium") / "bin/python", Path(__file__).with_name("browse.py")]
        result = tracebay.execute(*command, report(tracebay, source), *map(json.dumps, actions))
        seen = json.loads(result.stdout)
        assert seen["problems"] == []
        assert not any(view["overflows"] for view in seen["views"])
        return seen["views"]

    return views


def test_a_page_stays_under_two_megabytes(tracebay, tmp_path):
    path = crowded_trace(tmp_path / "t.json")
    for source in path, (path, path):
        assert report(tracebay, source).stat().st_size < 2_000_000


def test_a_page_of_many_counters_stays_under_two_megabytes(tracebay, tmp_path):
    capture = cb.CaptureBuilder()
    fields = measured(**{f"{number}{'<' * 300}": "<" * 60 for number in range(30)})
    run = profiler(capture, fields)
    for number in range(100):
        values = [float(number * field) for field in range(30)]
        sampler(capture, f"{number % 20}{'<' * 300}", fields)(number * 10 * MS, *values)
        run(f"{number}{'<' * 300}", number * MS, number * MS + 5, 0, *values)
    assert report(tracebay, capture.write(tmp_path / "capture")).stat().st_size < 2_000_000


def test_markup_cannot_leave_the_data(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", [kernel(name, 0, 1) for name in MARKUP])
    data = report(tracebay, path).read_text().partition('type="application/json">')[2]
    activities = json.loads(data.partition("<")[0])["activities"]
    assert {row["name"] for row in activities} == set(MARKUP)


def test_a_failed_report_leaves_the_earlier_one(tracebay, tmp_path):
    (tmp_path / "page.html").write_text("earlier")
    (tmp_path / "cut.json").write_text("[{")
    tracebay.run("report", "cut.json", "-o", "page.html", check=1)
    assert (tmp_path / "page.html").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.json", "page.html"]


def test_a_report_is_never_written_over_a_trace(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", [])
    assert "must end in .html" in tracebay.run("report", path, "-o", path, check=2).stderr


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_page_shows_a_job_and_answers_the_user(browse, tmp_path):
    views = browse(
        write_job(tmp_path / "job"),
        ["click", "#kernel th:has-text('Count') button"],
        ["click", "#kernel th:has-text('Name') button"],
        ["fill", "#kernel input", "NCCL"],
        ["select_option", "#steps select", "rank 0"],
        ["hover", "#utilisation svg"],
    )
    names = [[row[0] for row in view["sections"]["kernel"]["rows"]] for view in views[:4]]
    assert names == [
        ["long", "ncclKernel", "often"],
        ["often", "long", "ncclKernel"],
        ["long", "ncclKernel", "often"],
        ["ncclKernel"],
    ]
    sections = views[0]["sections"]
    assert views[0]["title"] == "job"
    assert sections["kernel"]["rows"][0][:4] == ["long", "62.5%", "2", "60.0 µs"]
    assert sections["utilisation"]["drawn"] == ["compute", "communication", "copy", "idle"] * 2
    assert sections["steps"]["drawn"] == ["compute", "idle"]
    assert [row[1] for row in sections["steps"]["rows"]] == ["rank 1", "rank 0"] * 2
    assert [row[2] for row in views[4]["sections"]["steps"]["rows"]] == ["50.0 µs", "60.0 µs"] * 2
    assert [row[:3] for row in sections["ranks"]["rows"]] == [
        ["rank 0", "55.0 µs", "2 steps"],
        ["rank 1", "55.0 µs", "2 steps"],
    ]
    assert ["from 0", "", "8.00 kB2.00 GB/s"] in sections["copies"]["rows"]
    assert sections["ranges"]["rows"] == [["forward", "8", "72.0 µs", "8", "16.0 µs", "16.0 µs"]]
    assert "Idle\n100%" in views[5]["tooltip"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_page_leads_with_findings_and_has_a_flame_graph_and_a_timeline(browse, tmp_path):
    first, widened, zoomed, pointed = browse(
        starved_job(tmp_path / "t.json", name=MARKUP[1]),
        ["click", "#flame button:has-text('relu')"],
        ["click", ".slowest-step [aria-label='Zoom in']"],
        ["hover", ".slowest-step canvas", {"position": {"x": 300, "y": 25}}],
    )
    sections = first["sections"]
    assert next(iter(sections)) == "findings"
    assert "16.0 ms\nThe device waits for input" in sections["findings"]["text"]
    assert sections["idle"]["rows"][1][0] == "6.00 ms"
    assert sections["idle"]["rows"][1][-3:] == ["3", "input", "load batch"]
    assert sections["flame"]["boxes"] == [
        *(["all", 100], ["forward", 100]),
        *(["mm", 75], [MARKUP[1], 75], ["relu", 25], ["max", 25]),
    ]
    assert sorted(widened["sections"]["flame"]["boxes"]) == [
        [name, 100] for name in ("all", "forward", "max", "relu")
    ]
    text = sections["timeline"]["text"]
    assert "The median step, 2: 2.40 ms" in text
    assert "The slowest step, 3: 6.40 ms" in text
    assert "thread 100\n" in text and "stream 7\n" in text
    assert sections["timeline"]["painted"] == [True, True]
    assert text.endswith("6 ms") and zoomed["sections"]["timeline"]["text"].endswith("4.5 ms")
    assert pointed["tooltip"].startswith("load batch\n6.00 ms")
    assert "img" not in first["tags"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_page_draws_counters_and_percentages(browse, tmp_path):
    capture = cb.CaptureBuilder()
    power = sampler(capture, MARKUP[1], measured(draw="W"))
    for time, watts in (0, 100.0), (250, 700.0), (999, 400.0):
        power(time * MS, watts)
    run = profiler(capture, measured(busy="%", read=MARKUP[1]))
    run("gemm", MS, 5 * MS, 0, 80.0, 2048.0)
    run("relu", 6 * MS, 7 * MS, 0, 12.5, None)
    fields = [("layer", cb.STRING), ("stall %", cb.DOUBLE), *measured(read="GB/s")]
    add_table(capture, "Layers", fields, [("a", 25.0, 50.0), ("b", 140.0, 1.5), ("c", None, 2.0)])

    first, pointed = browse(capture.write(tmp_path / "capture"), ["hover", "#counters svg"])
    series, kernels, table = map(first["sections"].get, ("counters", "kernel-counters", "table-0"))
    assert series["rows"] == [[f"{MARKUP[1]} draw", "ACME 0", "", "100 W", "400 W", "700 W", "3"]]
    assert series["drawn"] == ["area", "line"]
    assert pointed["tooltip"].endswith("700 W")
    assert kernels["rows"] == [
        ["gemm", "1", "4.00 ms", "80", "2,048"],
        ["relu", "1", "1.00 ms", "12.5", "\u2013"],
    ]
    assert (kernels["bars"], table["bars"]) == ([80, 12.5], [25, 100])
    assert "read (GB/s)" in table["text"]
    assert "img" not in first["tags"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_page_of_a_comparison(browse, tmp_path):
    before, after = (
        starved_job(tmp_path / "a.json"),
        starved_job(tmp_path / "b.json", 3000, MARKUP[0]),
    )
    (view,) = browse((before, after))
    assert view["title"] == "a.json \u2192 b.json"
    assert view["sections"]["idle"]["rows"] == [
        ["input", "2.00 ms", "3.00 ms", "+1.00 ms", "+50.0%", "", "40.0 µs", "slower"]
    ]
    verdicts = {row[0]: row[-1] for row in view["sections"]["kernels"]["rows"]}
    assert verdicts == {MARKUP[0]: "new", "gemm": "gone", "max": "same"}
    assert "script" not in view["tags"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_markup_is_shown_as_text(browse, tmp_path):
    events = [make(name, 0, 1) for name in MARKUP for make in (kernel, span)]
    keys = own_keys(title=MARKUP[1], rows=[(MARKUP[0], 2500, 1.5), ("conv2", 900, None)])
    (view,) = browse(write_trace(tmp_path / "<img src=x>.json", events, **keys))
    sections = view["sections"]
    assert not {"img", "script"} & set(view["tags"])
    assert view["title"] == "<img src=x>.json"
    for section in "kernel", "ranges":
        assert {row[0] for row in sections[section]["rows"]} == set(MARKUP)
    assert sections["table-0"]["rows"] == [
        [MARKUP[0], "2.50 µs", "1.5"],
        ["conv2", "900 ns", "\u2013"],
    ]
    assert f"acme: 3 records dropped: {MARKUP[1]}" in sections["warnings"]["text"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_page_says_what_it_had_no_room_for(browse, tmp_path):
    (view,) = browse(crowded_trace(tmp_path / "t.json"))
    for section in "utilisation", "steps", "kernel", "ranges", "table-0":
        assert "Left out to keep this page small" in view["sections"][section]["text"]


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_page_of_an_empty_trace_opens(browse, tmp_path):
    (view,) = browse(write_trace(tmp_path / "t.json", []))
    assert view["sections"] == {}


@pytest.mark.slow
@pytest.mark.unsanitized
def test_one_rank_among_a_thousand_stands_out_in_the_heat_map(browse, tmp_path):
    job = Cluster(hosts=128, ranks_in_host=8, steps=8, jitter=0.01, slow_devices={613: 1.1})
    place = {"position": {"x": 20, "y": 613 // 8 * 4 + 2}}
    first, pointed = browse(job.write(tmp_path / "job"), ["hover", "#ranks .heat", place])
    ranks = first["sections"]["ranks"]
    assert "A row has the slowest of 8 ranks" in ranks["text"]
    assert ranks["rows"][0][0] == "rank 613, straggler"
    assert re.fullmatch(r"Step 0\s+rank 613\s+\+(8|9|10|11|12)\.\d%", pointed["tooltip"])
    assert {row[0] for row in first["sections"]["collectives"]["rows"]} == {"all_reduce"}

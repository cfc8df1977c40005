"""Each query of docs/queries.md, after each of its two openings, on a job with known answers."""

import re

import pytest
from support.kineto_files import host, kernel, launch, operator, span, step, work, write_trace
from support.product import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

US = 1000
ALL_REDUCE = "ncclDevKernel_AllReduce"


def write_rank(folder, rank):
    """In microseconds, gemm takes 100 and 110 on rank 0, and 130 and 140 on rank 1."""
    events = [kernel("torn", 0, -1)] if rank else []
    for number in (1, 2):
        at, id_, gemm = 1000 * number, 10 * number, 90 + 10 * number + 30 * rank
        place = {"Process Group Name": "0", "Seq": number}
        events += [
            step(number, at, 900),
            span("forward", at + 1, 30),
            operator("aten::linear", at + 2, 20),
            operator("aten::mm", at + 3, 10, **{"Input Dims": [[4, 8]]}),
            launch(at + 5, id_),
            kernel("gemm", at + 50, gemm, correlation=id_),
            kernel(ALL_REDUCE, at + 50 + gemm, 250 - gemm, **place),
            {**launch(at + 40, id_ + 1), "dur": 5},
            work("gpu_memcpy", "Memcpy HtoD", at + 300, 2, correlation=id_ + 1, bytes=8000),
            host("cuda_runtime", "cudaDeviceSynchronize", at + 60, 250, correlation=id_ + 2),
            {**host("counter", "Power", at, 0, pid=0, value=100 * number), "ph": "C"},
        ]
    write_trace(folder / f"{rank}.json", events, rank, host_name=f"node{rank}")


ANSWERS = {
    "Is anything missing?": [[1, "kineto", "left_out", "end before start", 1]],
    "Which kernels take the time, and how much do they vary?": [
        [ALL_REDUCE, 4, 520 * US, 120 * US, 150 * US],
        ["gemm", 4, 480 * US, 110 * US, 140 * US],
    ],
    "Which operators launch the work of one range?": [["aten::mm", "gemm", 480 * US]],
    "What does each operator cost, with those that it calls?": [
        ["aten::linear", 480 * US],
        ["aten::mm", 480 * US],
    ],
    "Which input shapes cost the most?": [["aten::mm", "[[4,8]]", 480 * US]],
    "What differs between two steps?": [
        ["gemm", 230 * US, 250 * US, 20 * US],
        [ALL_REDUCE, 270 * US, 250 * US, -20 * US],
        ["Memcpy HtoD", 4 * US, 4 * US, 0],
    ],
    "Which ranks compute the longest?": [[1, "node1", 135 * US], [0, "node0", 105 * US]],
    "Which rank do the others wait for?": [[1, 0], [0, 60 * US]],
    "Where are the longest gaps, and what ends them?": [
        [rank, 0, 2, "aten::mm", "gemm", 45 * US, 748 * US] for rank in (0, 1)
    ],
    "Which kernels are shorter than their launch?": [[None, "Memcpy HtoD", 4, 20 * US]],
    "Where does the host wait for a device?": [
        [f"ProfilerStep#{number}", None, "cudaDeviceSynchronize", 2, 500 * US] for number in (1, 2)
    ],
    "How fast are the copies?": [["Memcpy HtoD", 4, 32_000, 4.0]],
    "What did a counter read while each kernel ran?": [
        [name, "Power", None, 150.0] for name in ("gemm", ALL_REDUCE, "Memcpy HtoD")
    ],
}


@pytest.mark.parametrize("opening", [0, 1])
def test_each_query_of_the_manual(tracebay, engines, with_engines, opening):
    page = (SOURCE / "docs/queries.md").read_text()
    queries = dict(re.findall(r"^## ([^\n]*)\n.*?```sql\n(.*?)```", page, re.MULTILINE | re.DOTALL))
    assert len(queries) == page.count("```sql") and queries.keys() == ANSWERS.keys()
    for rank in (0, 1):
        write_rank(tracebay.folder / "job", rank)
    engines("-m", "tracebay", "export", "job", "-o", "job.parquet")
    code = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[opening]
    results = with_engines(
        f"{code}\nfor q in {[*queries.values()]}: show(duckdb.sql(q).fetchall())"
    )
    for title, rows in zip(queries, results, strict=True):
        assert sorted(rows, key=str) == sorted(ANSWERS[title], key=str), title

"""The job of scripts/demo has the stall that it tells of, and its fix removes that."""

import json

from support.kineto_files import summary
from support.product import built


def test_the_stall_is_found_and_prefetching_removes_it(tracebay):
    program = built("tests/plugins/opencl/batches")
    slow, fixed = (tracebay.record(program, *flags).capture for flags in ([], ["--prefetch"]))
    assert "input_stall" in [finding["kind"] for finding in summary(tracebay, slow)["findings"]]
    idle = json.loads(tracebay.run("diff", slow, fixed, "--format", "json").stdout)["idle"]
    (stall,) = (row for row in idle if row["name"] == "input")
    assert stall["after_ns"] < 15_000_000 <= stall["before_ns"]

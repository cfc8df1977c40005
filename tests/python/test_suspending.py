"""Ranges in coroutines and generators own only what is launched while their own code runs."""

import pytest
from support.kineto_files import pick, summary
from support.product import SOURCE
from support.puppet import puppet_environment

PRELUDE = """
        import asyncio, contextlib, time
        from support.puppet import Puppet
        p = Puppet()
"""


@pytest.fixture
def ranges_of(tracebay, python, source_package):
    def run(script):
        env = {
            **puppet_environment(),
            "PYTHONPATH": f"{source_package}:{SOURCE}/tests",
            "TRACEBAY_BACKENDS": "puppet",
        }
        shown, recording = python(PRELUDE + script, recorded=True, env=env)
        result = summary(tracebay, recording.capture)
        assert summary(tracebay, recording.export().path) == result
        return shown, {row["name"]: row for row in result["ranges"]}

    return run


def device_times(ranges):
    return {name: pick(row, "count", "device_ns") for name, row in ranges.items()}


@pytest.mark.parametrize(
    "request_of",
    [
        """
        def request(name, *arguments):
            return tracebay.range(name)(serve)(*arguments)
        """,
        """
        async def request(name, *arguments):
            with tracebay.range(name):
                await serve(*arguments)
        """,
        """
        @contextlib.contextmanager
        def traced(name):
            with tracebay.range(name):
                yield
        async def request(name, *arguments):
            with traced(name):
                await serve(*arguments)
        """,
    ],
    ids=["decorator", "with", "wrapped"],
)
def test_tasks_do_not_take_each_others_work(ranges_of, request_of):
    script = """
        @tracebay.range("helper")
        def helper(length): p.work("k", length)
        async def serve(length, pause):
            p.work("k", length)
            await asyncio.sleep(pause)
            helper(length)
            await asyncio.sleep(0.02)
        async def unannotated():
            for _ in range(3):
                p.work("k", 1)
                await asyncio.sleep(0.005)
        async def main():
            await asyncio.gather(request("a", 100, 0.01), unannotated(), request("b", 3000, 0.02))
        asyncio.run(main())
        p.work("k", 1)
    """
    _, ranges = ranges_of(request_of + script)
    assert device_times(ranges) == {"a": (1, 200), "b": (1, 6000), "helper": (2, 3100)}
    assert ranges["a"]["host_ns"] > 30_000_000


def test_a_range_covers_the_tasks_that_it_starts_and_survives_cancelling(ranges_of):
    script = """
        @tracebay.range("child")
        async def child():
            try:
                await asyncio.sleep(9)
            except asyncio.CancelledError:
                p.work("k", 40)
                raise
        async def main():
            with tracebay.range("parent"):
                task = asyncio.create_task(child())
                await asyncio.sleep(0.002)
                task.cancel()
                show(str(await asyncio.gather(task, return_exceptions=True)))
            p.work("k", 1)
        asyncio.run(main())
    """
    shown, ranges = ranges_of(script)
    assert "CancelledError" in shown[0]
    assert device_times(ranges) == {"parent": (1, 40), "child": (1, 40)}


def test_a_generator_does_not_take_its_consumers_work(ranges_of):
    script = """
        @tracebay.range("produce")
        def produce():
            try:
                while True:
                    p.work("k", (yield "ready"))
            finally:
                show("closed")
        steps = produce()
        show(next(steps))
        for length in (10, 20):
            p.work("k", 500)
            steps.send(length)
        steps.close()
    """
    shown, ranges = ranges_of(script)
    assert shown == ["ready", "closed"]
    assert device_times(ranges) == {"produce": (1, 30)}

"""Ranges, instants, counters and metadata from Python."""

import pytest
from support.product import Trace


def test_arguments_keep_their_types(python, tmp_path):
    [args] = python("""
        from fractions import Fraction
        with tracebay.profile() as profile:
            with tracebay.range("all", name="n", low=-2**63, high=2**64 - 1, huge=2**64, on=True,
                                half=0.5, quarter=Fraction(1, 4), shape=(2, 3), nothing=None):
                pass
        profile.export("trace.json")
        show(profile.activities()[0].args)
    """)
    expected = {
        "name": "n",
        "low": -(2**63),
        "high": 2**64 - 1,
        "huge": str(2**64),
        "on": True,
        "half": 0.5,
        "quarter": 0.25,
        "shape": "(2, 3)",
        "nothing": "None",
    }
    [event] = Trace(tmp_path / "trace.json").slices("user_annotation")
    for found in (args, event["args"]):
        assert {key: found[key] for key in expected} == expected
        assert found["on"] is True


def test_text_stays_text(python):
    [names] = python(r"""
        with tracebay.profile() as profile:
            for name in ['k<"a">', "C:\\x\n\t", "é𝄞", "a\0b", "\udcff"]:
                tracebay.instant(name)
        show([row.name for row in profile.activities()])
    """)
    assert names == ['k<"a">', "C:\\x\n\t", "é𝄞", "a\\x00b", "\\udcff"]


def test_instants_counters_and_metadata_reach_the_trace(python, tmp_path):
    python("""
        with tracebay.profile() as profile:
            tracebay.instant("saved", epoch=3)
            tracebay.counter("loss", 0.25)
            tracebay.add_metadata("model", "small")
        profile.export("trace.json")
    """)
    trace = Trace(tmp_path / "trace.json")
    assert [event["args"]["epoch"] for event in trace.select(name="saved")] == [3]
    assert [list(event["args"].values()) for event in trace.select(ph="C", name="loss")] == [[0.25]]
    assert trace.json["model"] == "small"


def test_a_decorator_spans_the_whole_of_any_kind_of_function(python):
    results, spans = python("""
        import asyncio, time

        @tracebay.range("plain")
        def plain(depth):
            "Its own words."
            time.sleep(0.01)
            return plain(depth - 1) + 1 if depth else 0

        @tracebay.range("generator")
        def generator():
            time.sleep(0.01)
            yield 1

        @tracebay.range("coroutine")
        async def coroutine(seconds):
            await asyncio.sleep(seconds)
            return seconds

        async def both():
            return await asyncio.gather(coroutine(0.01), coroutine(0.02))

        with tracebay.profile() as profile:
            show([plain(1), plain.__doc__, list(generator()), asyncio.run(both())])
        wholes = [row for row in profile.activities() if "stretch" not in row.args]
        show([(row.name, row.start_ns, row.end_ns) for row in wholes])
    """)
    assert results == [1, "Its own words.", [1], [0.01, 0.02]]
    assert [name for name, _, _ in spans] == ["plain"] * 2 + ["generator"] + ["coroutine"] * 2
    assert all(end - start > 9e6 for _, start, end in spans)
    assert spans[0][2] >= spans[1][2], "the recursive call is inside its caller"
    assert spans[3][2] < spans[4][2], "each coroutine ends its own range"


@pytest.mark.concurrent
def test_threads_can_share_one_range(python):
    [threads] = python("""
        import collections, threading
        shared, barrier = tracebay.range("shared"), threading.Barrier(3)
        def work():
            for _ in range(50):
                with shared:
                    barrier.wait()
        with tracebay.profile() as profile:
            workers = [threading.Thread(target=work) for _ in range(3)]
            for worker in workers: worker.start()
            for worker in workers: worker.join()
        show(list(collections.Counter(row.thread for row in profile.activities()).values()))
    """)
    assert threads == [50, 50, 50]


def test_annotations_do_nothing_when_nothing_records(python):
    states, names = python("""
        class Costly:
            def __str__(self): raise AssertionError("converted although nothing records")

        profile, states = tracebay.profile(), [tracebay.is_recording()]
        tracebay.instant("early", value=Costly())
        tracebay.step(1)
        with tracebay.range("begun before", value=Costly()):
            profile.start()
        states.append(tracebay.is_recording())
        with tracebay.range("ended after"):
            profile.stop()
        show([*states, tracebay.is_recording()])
        show([row.name for row in profile.activities()])
    """)
    assert states == [False, True, False]
    assert names == ["ended after"]


def test_an_exception_ends_the_range_and_goes_on(python):
    [names] = python("""
        try:
            with tracebay.profile() as profile, tracebay.range("fails"):
                raise KeyError
        except KeyError:
            show([(row.name, "unfinished" in row.args) for row in profile.activities()])
    """)
    assert names == [["fails", False]]


def test_an_annotated_program_joins_the_recording_of_the_command(python):
    (copies, window), recording = python(
        """
        with tracebay.range("before"):
            pass
        with tracebay.profile() as profile, tracebay.range("inside"):
            pass
        with tracebay.range("after"):
            pass
        show(len({line.split()[-1] for line in open("/proc/self/maps") if "libtracebay" in line}))
        show([row.name for row in profile.activities()])
        """,
        recorded=True,
    )
    assert copies == 1
    assert window == ["inside"]
    ranges = recording.export().slices("user_annotation")
    assert [event["name"] for event in ranges] == ["before", "inside", "after"]
